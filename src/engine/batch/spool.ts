import { closeSync, openSync, readSync, rmSync, writeSync } from 'node:fs';
import { deserialize, serialize } from 'node:v8';
import { type Batch, MiB } from './batch.js';
import { newScratchPath } from './scratch.js';

const MOST_BYTES_IN_MEMORY = 8 * MiB;

export interface Extent {
  at: number;
  size: number;
}

/** A temporary file. Its calls block, because they only copy to and from the page cache. */
export class ScratchFile {
  readonly path: string = newScratchPath('tmp');
  private descriptor: number | undefined;
  private size = 0;

  append(content: Uint8Array): Extent {
    const extent = { at: this.size, size: content.length };
    this.overwrite(extent.at, content);
    this.size += content.length;
    return extent;
  }

  overwrite(at: number, content: Uint8Array): void {
    this.descriptor ??= openSync(this.path, 'w+', 0o600);
    for (let done = 0; done < content.length;) {
      done += writeSync(this.descriptor, content, done, content.length - done, at + done);
    }
  }

  read({ at, size }: Extent): Buffer {
    const content = Buffer.allocUnsafeSlow(size);
    readSync(this.descriptor!, content, 0, size, at);
    return content;
  }

  remove(): void {
    if (this.descriptor === undefined) return;
    closeSync(this.descriptor);
    rmSync(this.path);
    this.descriptor = undefined;
    this.size = 0;
  }
}

/** Keeps copies of batches, on disk once there are many. */
export class BatchSpool {
  private readonly file = new ScratchFile();
  private entries: (Batch | (Extent & { rest: Extent }))[] = [];
  private bytesInMemory = 0;

  get length(): number {
    return this.entries.length;
  }

  add(batch: Batch): void {
    const { bytes, ...rest } = batch;
    if (this.bytesInMemory < MOST_BYTES_IN_MEMORY) {
      this.bytesInMemory += bytes.length;
      this.entries.push({ ...rest, bytes: Buffer.from(bytes) });
    } else {
      this.entries.push({ ...this.file.append(bytes), rest: this.file.append(serialize(rest)) });
    }
  }

  get(index: number): Batch {
    const entry = this.entries[index]!;
    if ('bytes' in entry) return entry;
    return { ...(deserialize(this.file.read(entry.rest)) as Batch), bytes: this.file.read(entry) };
  }

  clear(): void {
    this.file.remove();
    this.entries = [];
    this.bytesInMemory = 0;
  }
}
