/** Sources of bytes. A chunk is valid only until the next one is asked for. */
import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { BATCH_BYTES } from '../batch/batch.js';
import { releaseBuffer, takeBuffer } from '../batch/pool.js';

export type Chunks = AsyncIterable<Uint8Array>;

/** Reads into one buffer while the other is being used. */
export async function* fileChunks(path: string): Chunks {
  const file = await open(path);
  const buffers = [takeBuffer(BATCH_BYTES), takeBuffer(BATCH_BYTES)] as const;
  const read = (turn: number): Promise<Buffer> => {
    const filled = file.read(buffers[turn % 2]!, 0, BATCH_BYTES, null);
    const chunk = filled.then(({ buffer, bytesRead }) => buffer.subarray(0, bytesRead));
    // It is awaited later, by which time its failure would have counted as unhandled.
    chunk.catch(() => {});
    return chunk;
  };
  try {
    let next = read(0);
    for (let turn = 1, chunk = await next; chunk.length > 0; turn++, chunk = await next) {
      next = read(turn);
      yield chunk;
    }
  } finally {
    await file.close();
    buffers.forEach(releaseBuffer);
  }
}

export async function* observed(chunks: Chunks, count: (bytes: number) => void): Chunks {
  for await (const chunk of chunks) {
    count(chunk.length);
    yield chunk;
  }
}

async function* copied(chunks: Chunks): Chunks {
  for await (const chunk of chunks) yield Buffer.from(chunk);
}

export function gunzipped(chunks: Chunks): Chunks {
  // A failure destroys the last stream, and so reaches whoever reads it.
  return pipeline(copied(chunks), createGunzip({ chunkSize: BATCH_BYTES / 2 }), () => {});
}
