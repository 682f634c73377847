/** A parcel is one output file while it is being written. */
import { createReadStream, createWriteStream } from 'node:fs';
import { type FileHandle, open, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { Appender } from '../../base/appender.js';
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

  private constructor(
    private readonly file: FileHandle,
    private readonly appender: Appender,
    private readonly paths: { plain: string; final: string },
  ) {}

  static async open(path: string, isGzip: boolean): Promise<LinesParcel> {
    const plain = isGzip ? `${path}.plain` : path;
    const file = await open(plain, 'ax');
    return new LinesParcel(file, new Appender(file, plain), { plain, final: path });
  }

  write({ bytes }: Batch): Promise<void> {
    this.size += bytes.length;
    return this.appender.append(bytes);
  }

  async seal(): Promise<void> {
    const { plain, final } = this.paths;
    await this.appender.finish();
    if (plain !== final)
      await pipeline(createReadStream(plain), createGzip(), createWriteStream(final));
  }

  async close(): Promise<void> {
    const { plain, final } = this.paths;
    await this.appender.close();
    await this.file.close();
    if (plain !== final) await rm(plain, { force: true });
  }
}
