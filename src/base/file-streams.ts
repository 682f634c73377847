// Reads and writes large files while the caller hashes, sends or receives.
import { open } from 'node:fs/promises';
import type { FileHandle } from 'node:fs/promises';
import type { ByteStream } from '../contracts/operation.js';
import { returnPair, takePair } from './buffer-pairs.js';
import type { BufferPair } from './buffer-pairs.js';

const SYNC_EVERY_BYTES = 32 * 2 ** 20;

/** Lets a promise run unobserved for now. Awaiting it later still throws. */
function inBackground<Result>(promise: Promise<Result>): Promise<Result> {
  promise.catch(() => {});
  return promise;
}

/**
 * The bytes from `start` up to `end`. One buffer is filled while the other is in use, so a chunk
 * is valid only until the next is asked for. Without a range, it reads a file or a pipe to its end.
 */
export async function* readRange(path: string, start = 0, end = Infinity): ByteStream {
  const isWhole = start === 0 && end === Infinity;
  const file = await open(path, 'r');
  const pair = takePair(end - start);
  let [current, spare] = pair;
  let finished = false;
  const readAt = (buffer: Buffer, position: number): Promise<{ bytesRead: number }> =>
    inBackground(
      file.read(buffer, 0, Math.min(buffer.length, end - position), isWhole ? null : position),
    );
  try {
    let reading = readAt(current, start);
    for (let position = start; position < end; [current, spare] = [spare, current]) {
      const { bytesRead } = await reading;
      if (bytesRead === 0 && isWhole) break;
      if (bytesRead === 0) throw new Error(`${path} is shorter than it should be.`);
      position += bytesRead;
      if (position < end) reading = readAt(spare, position);
      yield current.subarray(0, bytesRead);
    }
    finished = true;
  } finally {
    returnPair(pair, finished);
    await file.close();
  }
}

/** Chunks are copied at once: held until written, they would outlive the cheap collections. */
async function writeThrough(
  file: FileHandle,
  bytes: ByteStream,
  [current, spare]: BufferPair,
): Promise<void> {
  let filled = 0;
  let unsyncedBytes = 0;
  let writing = Promise.resolve();
  let syncing = Promise.resolve();
  for await (const chunk of bytes) {
    for (let copied = 0; copied < chunk.length;) {
      const piece = chunk.subarray(copied, copied + current.length - filled);
      current.set(piece, filled);
      copied += piece.length;
      filled += piece.length;
      if (filled < current.length) break;

      await writing;
      if (unsyncedBytes >= SYNC_EVERY_BYTES) {
        // The system reports a failed sync only once, so every one of them is awaited.
        await syncing;
        syncing = inBackground(file.datasync());
        unsyncedBytes = 0;
      }
      writing = inBackground(writeAll(file, current));
      unsyncedBytes += filled;
      [current, spare, filled] = [spare, current, 0];
    }
  }
  await writing;
  await writeAll(file, current.subarray(0, filled));
  await syncing;
  await file.datasync();
}

/** A full disk first shows as a short write. Writing the rest brings out the error. */
async function writeAll(file: FileHandle, bytes: Uint8Array): Promise<void> {
  for (let written = 0; written < bytes.length;) {
    written += (await file.write(bytes, written)).bytesWritten;
  }
}

/** Receiving, writing and syncing overlap, so that the last sync has little left to do. */
export async function writeAndSync(file: FileHandle, bytes: ByteStream): Promise<void> {
  const pair = takePair();
  let finished = false;
  try {
    await writeThrough(file, bytes, pair);
    finished = true;
  } finally {
    returnPair(pair, finished);
  }
}
