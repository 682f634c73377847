import { type FileHandle, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { ensureDirectory, syncDirectory } from '../../base/durable.js';
import { type Batch, NEWLINE } from '../batch/batch.js';
import type { Output } from '../components/definition.js';
import { isGzip } from './formats.js';

/** Adds lines to the end of a file, where they can be read at once. */
export class AppendOutput implements Output {
  readonly takes = 'payloads';
  private file: Promise<FileHandle> | undefined;
  private isRegular = true;
  private syncing: Promise<void> = Promise.resolve();
  /** A sync that has not begun, which therefore covers every write so far. */
  private nextSync: Promise<void> | undefined;

  /** With `isLazy`, the file is made only when there is something to write. */
  constructor(
    private readonly path: string,
    private readonly options: { mode?: number; isLazy?: boolean } = {},
  ) {}

  async open(): Promise<void> {
    if (!this.options.isLazy) await this.handle();
  }

  private handle(): Promise<FileHandle> {
    return (this.file ??= this.openFile());
  }

  private async openFile(): Promise<FileHandle> {
    await ensureDirectory(dirname(this.path));
    const file = await open(this.path, 'a', this.options.mode);
    const status = await file.stat();
    this.isRegular = status.isFile();
    if (!this.isRegular) return file;
    await syncDirectory(dirname(this.path));
    // A crash may have left half a line, which must not swallow the next one.
    if (
      status.size > 0 &&
      !isGzip(this.path) &&
      (await lastByte(this.path, status.size)) !== NEWLINE
    ) {
      await file.write('\n');
    }
    return file;
  }

  async write({ bytes }: Pick<Batch, 'bytes'>): Promise<void> {
    if (bytes.length === 0) return;
    const file = await this.handle();
    // One call, so that the lines of two streams that share a file are not mixed.
    const content = isGzip(this.path) ? await promisify(gzip)(bytes) : bytes;
    const { bytesWritten } = await file.write(content);
    if (bytesWritten < content.length) await file.writeFile(content.subarray(bytesWritten));
  }

  confirmed(): Promise<void> {
    this.nextSync ??= this.syncing.then(async () => {
      this.nextSync = undefined;
      const file = await this.file;
      if (this.isRegular) await file?.datasync();
    });
    return (this.syncing = this.nextSync);
  }

  async finish(): Promise<string | undefined> {
    if (!this.file) return undefined;
    await this.confirmed();
    await this.abort();
    return this.path;
  }

  async abort(): Promise<void> {
    await (await this.file?.catch(() => undefined))?.close();
  }
}

async function lastByte(path: string, size: number): Promise<number | undefined> {
  const file = await open(path);
  try {
    return (await file.read(Buffer.alloc(1), 0, 1, size - 1)).buffer[0];
  } finally {
    await file.close();
  }
}
