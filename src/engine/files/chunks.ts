/** Sources of bytes. A chunk is valid only until the next one is asked for. */
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { BATCH_BYTES } from '../batch/batch.js';

export type Chunks = AsyncIterable<Uint8Array>;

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
