/** A parcel is one output file while it is being written. */
import { createReadStream, createWriteStream } from 'node:fs';
import { type FileHandle, open, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import type { Batch, Rejection } from '../batch/batch.js';

export interface Parcel {
  /** The size of the rows so far, as JSON. */
  readonly size: number;
  write(batch: Batch, reject: (rejection: Rejection) => void): Promise<void>;
  /** Completes the file at the parcel's path. */
  seal(): Promise<void>;
  /** Frees all that it holds but the file at its path. */
  close(): Promise<void>;
}

export class LinesParcel implements Parcel {
  size = 0;
  private file: Promise<FileHandle> | undefined;
  private readonly plainPath: string;

  constructor(
    private readonly path: string,
    private readonly isGzip: boolean,
  ) {
    this.plainPath = isGzip ? `${path}.plain` : path;
  }

  private handle(): Promise<FileHandle> {
    return (this.file ??= open(this.plainPath, 'wx'));
  }

  async write({ bytes }: Batch): Promise<void> {
    this.size += bytes.length;
    await (await this.handle()).writeFile(bytes);
  }

  async seal(): Promise<void> {
    await this.handle();
    if (!this.isGzip) return;
    await pipeline(createReadStream(this.plainPath), createGzip(), createWriteStream(this.path));
  }

  async close(): Promise<void> {
    await (await this.file?.catch(() => undefined))?.close();
    if (this.isGzip) await rm(this.plainPath, { force: true });
  }
}
