import {
  type Batch,
  BATCH_BYTES,
  MAX_RECORD_BYTES,
  NEWLINE,
  ROW_TOO_LARGE,
} from '../../batch/batch.js';
import { IntegerList } from '../../batch/builders.js';
import { heap, OUTPUT_START } from '../../batch/heap.js';
import { takeBuffer } from '../../batch/pool.js';
import type { RecordReader } from './record-reader.js';

const { bytes, buffer } = heap;

/** Gathers rows in the heap's output region. They must be taken before any `await`. */
export class RowWriter {
  /** Where the next row starts. */
  position = OUTPUT_START;
  count = 0;
  private readonly origins = new IntegerList();

  get size(): number {
    return this.position - OUTPUT_START;
  }

  get isFull(): boolean {
    return this.size >= BATCH_BYTES;
  }

  /** A row that is too large throws a RangeError, as writing past the heap's end does. */
  checkSize(end: number): void {
    if (end - this.position > MAX_RECORD_BYTES) throw new RangeError(ROW_TOO_LARGE);
  }

  /** Keeps the row that was written up to `end`. */
  endRow(end: number): void {
    this.checkSize(end);
    bytes[end] = NEWLINE;
    this.position = end + 1;
    this.count++;
  }

  /** Keeps a row that stems from the reader's current record. */
  endRowFrom(end: number, reader: RecordReader): void {
    this.endRow(end);
    if (!reader.hasOrigins) return;
    this.origins.push(reader.originStart());
    this.origins.push(reader.originEnd());
  }

  take(): Batch {
    const content = takeBuffer(this.size);
    buffer.copy(content, 0, OUTPUT_START, this.position);
    const origins = this.origins.length > 0 ? this.origins.take() : undefined;
    const batch: Batch = { format: 'rows', bytes: content, count: this.count, origins };
    this.position = OUTPUT_START;
    this.count = 0;
    return batch;
  }
}
