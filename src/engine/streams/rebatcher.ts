import { type Batch, KiB, LARGE_BATCH_BYTES } from '../batch/batch.js';
import { ByteBuilder, IntegerList } from '../batch/builders.js';
import { releaseBuffer } from '../batch/pool.js';
import type { Source } from '../components/definition.js';

const SMALL_BATCH = 128 * KiB;
const JOINED_BATCH = 512 * KiB;

/** Joins small batches that come in a row, so that each does not pay the cost of a batch. */
export class Rebatcher {
  private readonly content = new ByteBuilder();
  private readonly ends = new IntegerList();
  private first: { batch: Batch; source: Source } | undefined;
  private count: number | undefined;

  /** `mayWait` is asked whether a batch is better held for the next, even if that is not at hand. */
  constructor(readonly mayWait: () => boolean) {}

  isWorthJoining(batch: Batch): boolean {
    return (
      batch.bytes.length < SMALL_BATCH || (batch.bytes.length < LARGE_BATCH_BYTES && this.mayWait())
    );
  }

  get isEmpty(): boolean {
    return this.first === undefined;
  }

  get isFull(): boolean {
    const { length } = this.content;
    return length >= JOINED_BATCH && (length >= LARGE_BATCH_BYTES || !this.mayWait());
  }

  canJoin(batch: Batch, source: Source): boolean {
    if (!this.first) return true;
    const { format, types, ends } = this.first.batch;
    const isAlike = format === batch.format && types === batch.types && !ends === !batch.ends;
    return isAlike && source === this.first.source;
  }

  add(batch: Batch, source: Source): void {
    if (!this.first) {
      this.first = { batch, source };
      this.count = 0;
    }
    if (batch.ends) for (const end of batch.ends) this.ends.push(this.content.length + end);
    if (batch.hasNonFinite) this.first.batch.hasNonFinite = true;
    const isCounted = this.count !== undefined && batch.count !== undefined;
    this.count = isCounted ? this.count! + batch.count! : undefined;
    this.content.append(batch.bytes);
    releaseBuffer(batch.bytes);
  }

  take(): { batch: Batch; source: Source } | undefined {
    const { first, count } = this;
    if (!first) return undefined;
    this.first = undefined;
    const ends = first.batch.ends && this.ends.take();
    return {
      batch: { ...first.batch, bytes: this.content.take(), ends, count },
      source: first.source,
    };
  }
}
