import { open, unlink } from 'node:fs/promises';
import type { FileHandle } from 'node:fs/promises';
import { dirname } from 'node:path';
import { ensureDirectory, syncDirectory } from '../../base/durable.js';
import { hasErrorCode } from '../../base/errors.js';
import type { ByteStream } from '../../contracts/operation.js';
import type { Layout } from '../layout.js';
import type { SegmentStore } from './segments.js';

const READ_BYTES = 2 ** 20;
const MAX_SPARE_BUFFERS = 16;
const WRITE_BYTES = 2 * 2 ** 20;
/** A client that trickles must not make the server hold a chunk object for every byte. */
const MAX_GATHERED_CHUNKS = 1024;
const SYNC_EVERY_BYTES = 32 * 2 ** 20;

/** Lets a promise run unobserved for now. Awaiting it later still throws. */
function inBackground<Result>(promise: Promise<Result>): Promise<Result> {
  promise.catch(() => {});
  return promise;
}

async function writeAll(file: FileHandle, chunks: Uint8Array[], size: number): Promise<void> {
  if (size === 0) return;
  const { bytesWritten } = await file.writev(chunks);
  // A full disk first shows as a short write. Writing the rest brings out the error.
  if (bytesWritten < size) await file.writeFile(Buffer.concat(chunks).subarray(bytesWritten));
}

/** Receiving, writing and syncing overlap, so that the last sync has little left to do. */
async function fill(file: FileHandle, bytes: ByteStream): Promise<void> {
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

/** Segments as files in the data folder. */
export class LocalSegments implements SegmentStore {
  readonly #spareBuffers: Buffer[] = [];
  readonly #durableFolders = new Set<string>();

  constructor(private readonly layout: Layout) {}

  async write(id: string, bytes: ByteStream): Promise<void> {
    const path = this.layout.segment(id);
    await this.#prepareFolder(dirname(path));
    const file = await open(path, 'wx');
    try {
      await fill(file, bytes);
    } finally {
      await file.close();
    }
    await syncDirectory(dirname(path));
  }

  /** One buffer is filled while the other is being sent. */
  async *read(id: string, start: number, end: number): ByteStream {
    const file = await open(this.layout.segment(id), 'r');
    let [current, spare] = [this.#takeBuffer(), this.#takeBuffer()];
    const readAt = (buffer: Buffer, position: number): Promise<{ bytesRead: number }> =>
      inBackground(file.read(buffer, 0, Math.min(READ_BYTES, end - position), position));
    try {
      let reading = readAt(current, start);
      for (let position = start; position < end; [current, spare] = [spare, current]) {
        const { bytesRead } = await reading;
        if (bytesRead === 0) throw new Error(`Segment ${id} is shorter than its record says.`);
        position += bytesRead;
        if (position < end) reading = readAt(spare, position);
        yield current.subarray(0, bytesRead);
      }
      // After an early exit a read or a socket may still hold them, so only this path reuses them.
      if (this.#spareBuffers.length < MAX_SPARE_BUFFERS) this.#spareBuffers.push(current, spare);
    } finally {
      await file.close();
    }
  }

  async remove(id: string): Promise<void> {
    const path = this.layout.segment(id);
    try {
      await unlink(path);
    } catch (error) {
      if (hasErrorCode(error, 'ENOENT')) return;
      throw error;
    }
    await syncDirectory(dirname(path));
  }

  #takeBuffer(): Buffer {
    return this.#spareBuffers.pop() ?? Buffer.allocUnsafeSlow(READ_BYTES);
  }

  /** A folder that exists may have been made by a request or a process that has not synced it. */
  async #prepareFolder(folder: string): Promise<void> {
    if (this.#durableFolders.has(folder)) return;
    await ensureDirectory(folder);
    await syncDirectory(dirname(folder));
    await syncDirectory(this.layout.store);
    this.#durableFolders.add(folder);
  }
}
