// Reads and writes large files while the caller hashes, sends or receives.
import { open } from 'node:fs/promises';
import type { FileHandle } from 'node:fs/promises';
import type { ByteStream } from '../contracts/operation.js';

const READ_BYTES = 2 ** 20;
const MAX_SPARE_BUFFERS = 16;
const WRITE_BYTES = 2 * 2 ** 20;
/** A sender that trickles must not make us hold a chunk object for every byte. */
const MAX_GATHERED_CHUNKS = 1024;
const SYNC_EVERY_BYTES = 32 * 2 ** 20;

/** Lets a promise run unobserved for now. Awaiting it later still throws. */
function inBackground<Result>(promise: Promise<Result>): Promise<Result> {
  promise.catch(() => {});
  return promise;
}

/** Fresh memory costs more than the read that fills it. */
const spareBuffers: Buffer[] = [];

function takeBuffer(): Buffer {
  return spareBuffers.pop() ?? Buffer.allocUnsafeSlow(READ_BYTES);
}

/**
 * The bytes from `start` up to `end`. One buffer is filled while the other is in use, so a chunk
 * is valid only until the next is asked for.
 */
export async function* readRange(path: string, start: number, end: number): ByteStream {
  const file = await open(path, 'r');
  let [current, spare] = [takeBuffer(), takeBuffer()];
  const readAt = (buffer: Buffer, position: number): Promise<{ bytesRead: number }> =>
    inBackground(file.read(buffer, 0, Math.min(READ_BYTES, end - position), position));
  try {
    let reading = readAt(current, start);
    for (let position = start; position < end; [current, spare] = [spare, current]) {
      const { bytesRead } = await reading;
      if (bytesRead === 0) throw new Error(`${path} is shorter than it should be.`);
      position += bytesRead;
      if (position < end) reading = readAt(spare, position);
      yield current.subarray(0, bytesRead);
    }
    // After an early exit a read or a socket may still hold them, so only this path reuses them.
    if (spareBuffers.length < MAX_SPARE_BUFFERS) spareBuffers.push(current, spare);
  } finally {
    await file.close();
  }
}

async function writeAll(file: FileHandle, chunks: Uint8Array[], size: number): Promise<void> {
  if (size === 0) return;
  const { bytesWritten } = await file.writev(chunks);
  // A full disk first shows as a short write. Writing the rest brings out the error.
  if (bytesWritten < size) await file.writeFile(Buffer.concat(chunks).subarray(bytesWritten));
}

/** Receiving, writing and syncing overlap, so that the last sync has little left to do. */
export async function writeAndSync(file: FileHandle, bytes: ByteStream): Promise<void> {
  let gathered: Uint8Array[] = [];
  let gatheredBytes = 0;
  let unsyncedBytes = 0;
  let writing = Promise.resolve();
  let syncing = Promise.resolve();
  for await (const chunk of bytes) {
    gathered.push(chunk);
    gatheredBytes += chunk.length;
    if (gatheredBytes < WRITE_BYTES && gathered.length < MAX_GATHERED_CHUNKS) continue;
    await writing;
    if (unsyncedBytes >= SYNC_EVERY_BYTES) {
      // The system reports a failed sync only once, so every one of them is awaited.
      await syncing;
      syncing = inBackground(file.datasync());
      unsyncedBytes = 0;
    }
    writing = inBackground(writeAll(file, gathered, gatheredBytes));
    unsyncedBytes += gatheredBytes;
    gathered = [];
    gatheredBytes = 0;
  }
  await writing;
  await writeAll(file, gathered, gatheredBytes);
  await syncing;
  await file.datasync();
}
