import { type Batch, KiB, MAX_RECORD_BYTES, MiB } from '../batch/batch.js';
import { ByteBuilder } from '../batch/builders.js';
import type { Feed, InputRejection, Source } from '../components/definition.js';
import type { Chunks } from './chunks.js';

/** Cuts a run of bytes into messages. */
export interface Splitter {
  take(chunk: Buffer): Iterable<Batch | InputRejection>;
  end(): Iterable<Batch | InputRejection>;
}

export function asBuffer(chunk: Uint8Array): Buffer {
  return Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
}

export async function feedChunks(
  chunks: Chunks,
  splitter: Splitter,
  feed: Feed,
  source: Source,
): Promise<void> {
  const send = async (parts: Iterable<Batch | InputRejection>): Promise<void> => {
    for (const part of parts)
      await ('reason' in part ? feed.reject(part, source) : feed.push(part, source));
  };
  for await (const chunk of chunks) await send(splitter.take(asBuffer(chunk)));
  await send(splitter.end());
}

const KEPT_OF_OVERSIZE = 64 * KiB;

/** The start of a record that goes on in the next chunk. Past the size limit it is only counted. */
export class PartialRecord {
  size = 0;
  private readonly kept = new ByteBuilder();

  get isOversize(): boolean {
    return this.size > MAX_RECORD_BYTES;
  }

  add(chunk: Uint8Array, start: number, end: number): void {
    this.size += end - start;
    if (!this.isOversize) this.kept.append(chunk, start, end);
  }

  /** The bytes so far, valid until the next `add`. The record is then empty again. */
  take(): Buffer {
    const { content } = this.kept;
    this.kept.length = 0;
    this.size = 0;
    return content;
  }

  refuse(): InputRejection {
    const fullSize = this.size;
    const record = Buffer.from(this.kept.take().subarray(0, KEPT_OF_OVERSIZE));
    this.size = 0;
    return { record, fullSize, reason: `the record is larger than ${MAX_RECORD_BYTES / MiB} MiB` };
  }
}
