import { Readable } from 'node:stream';
import { callbackify } from 'node:util';
import { RandomAccessReader } from 'yauzl';
import type { Blobs } from '../../blobs/blobs.js';
import type { Digest } from '../../blobs/content.js';

/** A ZIP directory is read in pieces of a few bytes, so each read fetches this much. */
const READ_AHEAD_BYTES = 128 * 1024;

/** Lets the ZIP library read any range of a blob. */
export class BlobReader extends RandomAccessReader {
  /** Why the blob could not be read. That is the store's fault, and not the archive's. */
  failure: unknown;
  #start = 0;
  #window: Buffer = Buffer.alloc(0);

  constructor(
    private readonly blobs: Blobs,
    private readonly blob: Digest,
  ) {
    super();
  }

  override read(
    buffer: Buffer,
    offset: number,
    length: number,
    position: number,
    callback: (error: Error | null, bytesRead?: number) => void,
  ): void {
    const copy = async (): Promise<number> =>
      (await this.#bytes(position, position + length)).copy(buffer, offset);
    callbackify(copy)(callback);
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return Readable.from(this.#stream(start, end));
  }

  async *#stream(start: number, end: number): AsyncIterable<Buffer> {
    yield await this.#bytes(start, end);
  }

  async #bytes(start: number, end: number): Promise<Buffer> {
    if (end > this.blob.size) throw new Error('The archive points past its end.');
    if (start < this.#start || end > this.#start + this.#window.length) {
      const stop = Math.min(this.blob.size, Math.max(end, start + READ_AHEAD_BYTES));
      this.#window = await this.#load(start, stop).catch((error: unknown) => {
        this.failure = error;
        throw error;
      });
      this.#start = start;
    }
    return this.#window.subarray(start - this.#start, end - this.#start);
  }

  async #load(start: number, end: number): Promise<Buffer> {
    const content = await this.blobs.read(this.blob, start, end);
    const window = Buffer.alloc(end - start);
    let filled = 0;
    for await (const chunk of content instanceof Uint8Array ? [content] : content) {
      window.set(chunk, filled);
      filled += chunk.length;
    }
    return window;
  }
}
