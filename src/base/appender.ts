import { constants } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { returnPair, takePair } from './buffer-pairs.js';
import { hasErrorCode } from './errors.js';

const { O_WRONLY, O_APPEND, O_NOFOLLOW, O_DIRECT } = constants;
const SYNC_EVERY_BYTES = 32 * 2 ** 20;

/** Lets a promise run unobserved for now. Awaiting it later still throws. */
export function inBackground<Result>(promise: Promise<Result>): Promise<Result> {
  promise.catch(() => {});
  return promise;
}

/** Opens a file past the page cache. Undefined where the system or the file system cannot. */
export async function openDirect(path: string, flags: number): Promise<FileHandle | undefined> {
  try {
    return O_DIRECT === undefined ? undefined : await open(path, flags | O_NOFOLLOW | O_DIRECT);
  } catch (error) {
    if (hasErrorCode(error, 'EINVAL')) return undefined;
    throw error;
  }
}

/**
 * Appends to a file that must end up synced. One block is written while the next is filled. Whole
 * blocks bypass the page cache where the system allows it: filling the cache and then writing it
 * out takes several times as long.
 */
export class Appender {
  readonly #pair = takePair();
  #current = this.#pair[0];
  #spare = this.#pair[1];
  #filled = 0;
  #writing = Promise.resolve();
  #direct: FileHandle | undefined;
  #mayBeDirect = true;
  #unsyncedBytes = 0;
  #syncing = Promise.resolve();

  /** `file` is `path`, opened for appending. It stays the caller's to close. */
  constructor(
    private readonly file: FileHandle,
    private readonly path: string,
  ) {}

  /** Chunks are copied at once: held until written, they would outlive the cheap collections. */
  async append(chunk: Uint8Array): Promise<void> {
    for (let copied = 0; copied < chunk.length;) {
      const piece = chunk.subarray(copied, copied + this.#current.length - this.#filled);
      this.#current.set(piece, this.#filled);
      copied += piece.length;
      this.#filled += piece.length;
      if (this.#filled < this.#current.length) return;

      await this.#writing;
      this.#writing = inBackground(this.#appendBlock(this.#current));
      [this.#current, this.#spare, this.#filled] = [this.#spare, this.#current, 0];
    }
  }

  /** Writes what is left. The file is then whole, and the caller's to sync. */
  async finish(): Promise<void> {
    await this.#writing;
    await this.#appendThroughCache(this.#current.subarray(0, this.#filled));
    await this.#syncing;
  }

  /** Call it once, whether or not the file was finished. */
  async close(): Promise<void> {
    await this.#writing.catch(() => {});
    returnPair(this.#pair, true);
    await this.#direct?.close();
  }

  async #appendBlock(block: Uint8Array): Promise<void> {
    const rest = block.subarray(this.#mayBeDirect ? await this.#appendDirectly(block) : 0);
    if (rest.length === 0) return;
    await this.#appendThroughCache(rest);
    this.#unsyncedBytes += rest.length;
    if (this.#unsyncedBytes < SYNC_EVERY_BYTES) return;
    // Syncing along the way leaves the last sync little to do. The system reports a failed sync
    // only once, so every one of them is awaited.
    await this.#syncing;
    this.#syncing = inBackground(this.file.datasync());
    this.#unsyncedBytes = 0;
  }

  /** Returns how much was written: nothing if the file system or the file's length rules it out. */
  async #appendDirectly(block: Uint8Array): Promise<number> {
    this.#direct ??= await openDirect(this.path, O_WRONLY | O_APPEND);
    try {
      if (this.#direct) return (await this.#direct.write(block)).bytesWritten;
    } catch (error) {
      if (!hasErrorCode(error, 'EINVAL')) throw error;
    }
    this.#mayBeDirect = false;
    return 0;
  }

  /** A full disk first shows as a short write. Writing the rest brings out the error. */
  async #appendThroughCache(bytes: Uint8Array): Promise<void> {
    for (let written = 0; written < bytes.length;) {
      written += (await this.file.write(bytes, written)).bytesWritten;
    }
  }
}
