/** A draft is a batch of rows in which some are templates, with holes for DuckDB's values. */
import {
  type Batch,
  BATCH_BYTES,
  NEWLINE,
  rejectionOf,
  type Rejection,
} from '../../batch/batch.js';
import { ByteBuilder, IntegerList } from '../../batch/builders.js';
import { releaseBuffer } from '../../batch/pool.js';
import type { RecordReader } from '../../codecs/json/record-reader.js';
import type { RowWriter } from '../../codecs/json/row-writer.js';

/** JSON never holds this byte. */
export const HOLE = 0;

// What is kept for each template. Objects would cost more in garbage collection than all the rest.
/** Its record: which message of the input it is in, and where it lies. */
const [MESSAGE, RECORD_START, RECORD_END] = [0, 1, 2];
/** Which row of the draft it is, and where that starts. */
const [ROW, ROW_START] = [3, 4];
/** Its span of `results`. */
const [RESULT_START, RESULT_END] = [5, 6];
const STRIDE = 7;

function holeOrNewline(source: Uint8Array, from: number): number {
  let p = from;
  while (source[p]! > NEWLINE) p++;
  return p;
}

export class Templates {
  private readonly facts = new IntegerList();
  /** A line for each row that a template becomes, holding each hole's text and then a hole. */
  private readonly results = new ByteBuilder();

  get count(): number {
    return this.facts.length / STRIDE;
  }

  /** Notes that the draft's next row is a template for the current record. Returns its number. */
  add(reader: RecordReader, draft: RowWriter): number {
    const { facts } = this;
    facts.push(reader.index);
    facts.push(reader.start());
    facts.push(reader.end());
    facts.push(draft.count);
    facts.push(draft.size);
    facts.push(0);
    facts.push(0);
    return this.count - 1;
  }

  /** A template's results must be added one after the other. */
  addResult(template: number, source: Uint8Array, start: number, end: number): void {
    const { values } = this.facts;
    const at = template * STRIDE;
    if (values[at + RESULT_END] === 0) values[at + RESULT_START] = this.results.length;
    this.results.append(source, start, end);
    this.results.appendByte(NEWLINE);
    values[at + RESULT_END] = this.results.length;
  }

  forgetResults(template: number): void {
    this.facts.values[template * STRIDE + RESULT_END] = 0;
  }

  rejectionOf(template: number, input: Batch, reason: string): Rejection {
    const facts = this.facts.values.subarray(template * STRIDE);
    return rejectionOf(
      input,
      facts[MESSAGE]!,
      { start: facts[RECORD_START]!, end: facts[RECORD_END]! },
      reason,
    );
  }

  /** Replaces each template in the draft by its rows, and forgets them all. */
  fill(draft: Batch): Batch[] {
    const { values: facts, length } = this.facts;
    const results = this.results.bytes;
    const filled = new FilledRows(draft);
    for (let at = 0; at < length; at += STRIDE) {
      const start = facts[at + ROW_START]!;
      filled.copyFinishedRows(start, facts[at + ROW]!);
      for (let p = facts[at + RESULT_START]!; p < facts[at + RESULT_END]!;)
        p = filled.addRow(start, results, p);
      filled.skipTemplate(start);
    }
    filled.copyFinishedRows(draft.bytes.length, draft.count!);
    this.facts.length = 0;
    this.results.length = 0;
    releaseBuffer(draft.bytes);
    return filled.finish();
  }
}

class FilledRows {
  private readonly batches: Batch[] = [];
  private readonly content = new ByteBuilder();
  private readonly origins = new IntegerList();
  private count = 0;
  /** The draft's next row, and where it starts. */
  private row = 0;
  private position = 0;
  private templateEnd = -1;

  constructor(private readonly draft: Batch) {}

  copyFinishedRows(end: number, endRow: number): void {
    if (end > this.position) this.content.append(this.draft.bytes, this.position, end);
    for (; this.row < endRow; this.row++) this.countRow();
  }

  /** Fills the template at `start` from the line at `line`, and returns that line's end. */
  addRow(start: number, results: Buffer, line: number): number {
    const { bytes } = this.draft;
    let p = line;
    let from = start;
    let end = holeOrNewline(bytes, from);
    for (; bytes[end] === HOLE; end = holeOrNewline(bytes, from)) {
      const valueEnd = holeOrNewline(results, p);
      this.content.append(bytes, from, end);
      this.content.append(results, p, valueEnd);
      from = end + 1;
      p = valueEnd + 1;
    }
    this.content.append(bytes, from, end + 1);
    this.templateEnd = end;
    this.countRow();
    if (this.content.length >= BATCH_BYTES) this.endBatch();
    return p + 1;
  }

  skipTemplate(start: number): void {
    const end =
      this.templateEnd > start ? this.templateEnd : this.draft.bytes.indexOf(NEWLINE, start);
    this.position = end + 1;
    this.row++;
  }

  finish(): Batch[] {
    this.endBatch();
    return this.batches;
  }

  private countRow(): void {
    const { origins } = this.draft;
    this.count++;
    if (typeof origins !== 'object') return;
    this.origins.push(origins[2 * this.row]!);
    this.origins.push(origins[2 * this.row + 1]!);
  }

  private endBatch(): void {
    const origins = this.draft.origins && this.origins.take();
    this.batches.push({ format: 'rows', bytes: this.content.take(), count: this.count, origins });
    this.count = 0;
  }
}
