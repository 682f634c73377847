import { isUtf8 } from 'node:buffer';
import {
  type Batch,
  MiB,
  rejectionOf,
  ROW_TOO_LARGE,
  type Sink,
  type Span,
} from '../../batch/batch.js';
import { heap, INPUT_START, MAX_BATCH_BYTES, readString, SPACES_SEEN } from '../../batch/heap.js';
import { CHARACTERS } from './characters.js';
import type { FieldTree } from './fields.js';
import { ObjectDecoder } from './object-decoder.js';
import { fail, JsonFault, skipSpace, skipValue } from './scan.js';
import { Kind, RECORD_SLOT, slots } from './slots.js';

const { bytes, view, buffer, registers } = heap;
const { kinds, starts, ends, numbers } = slots;
const { NEWLINE, RETURN, OPEN_BRACE } = CHARACTERS;

const BYTE_ORDER_MARK = 0xbfbbef;

/**
 * Walks the JSON records of a batch. Each `next` leaves one good record in the slots; the bad
 * ones that it passes are rejected. A message may hold several records, each starting a line.
 */
export class RecordReader {
  /** The message that holds the current record, counted from 0 in its batch. */
  index = 0;
  hasOrigins = false;
  private readonly decoder: ObjectDecoder;
  private batch!: Batch;
  private sink!: Pick<Sink, 'reject'>;
  private isCheckedUtf8 = false;
  private batchEnd = 0;
  /** The current record, with the white space around it. */
  private from = 0;
  private to = 0;

  constructor(fields: FieldTree) {
    this.decoder = new ObjectDecoder(fields.root);
  }

  open(batch: Batch, sink: Pick<Sink, 'reject'>): void {
    if (batch.bytes.length > MAX_BATCH_BYTES)
      throw new Error(`A batch is larger than ${MAX_BATCH_BYTES / MiB} MiB.`);
    this.batch = batch;
    this.sink = sink;
    this.hasOrigins = batch.origins !== undefined;
    this.isCheckedUtf8 = batch.format === 'rows' || isUtf8(batch.bytes);
    this.batchEnd = INPUT_START + batch.bytes.length;
    this.index = -1;
    this.to = INPUT_START - 1;
    this.reload();
  }

  /** Puts the batch in the heap. Reading can go on after an `await` only once this is done. */
  reload(): void {
    const { bytes: content, ends: messageEnds } = this.batch;
    bytes.set(content, INPUT_START);
    bytes[INPUT_START - 1] = NEWLINE;
    if (!messageEnds) return;
    // Inside a message a newline is white space. So is a return, which does not end the record.
    let newline = content.indexOf(NEWLINE);
    for (const end of messageEnds) {
      for (; newline < end; newline = content.indexOf(NEWLINE, newline + 1)) {
        bytes[INPUT_START + newline] = RETURN;
      }
      newline = content.indexOf(NEWLINE, end + 1);
    }
  }

  /** Makes the next call of `next` read the current record again. */
  rewind(): void {
    this.to = this.from - 1;
    if (bytes[this.to] === NEWLINE) this.index--;
  }

  next(): boolean {
    for (;;) {
      if (bytes[this.to] === NEWLINE) this.index++;
      this.from = this.to + 1;
      if (this.from >= this.batchEnd) {
        this.batch.count = this.index;
        return false;
      }
      try {
        if (this.readRecord()) return true;
      } catch (error) {
        if (!(error instanceof JsonFault)) throw error;
        this.to = this.endOfBadRecord();
        const column = error.position - this.from + 1;
        this.reject(`invalid JSON at byte ${column}: ${error.message}`);
      }
    }
  }

  reject(reason: string): void {
    this.sink.reject(rejectionOf(this.batch, this.index, this.span(), reason));
  }

  /** Rejects the current record if `error` says that what it became did not fit the heap. */
  rejectIfTooLarge(error: unknown): void {
    if (!(error instanceof RangeError)) throw error;
    this.reject(ROW_TOO_LARGE);
  }

  /** Where the current record lies in its batch. */
  span(): Span {
    return { start: this.start(), end: this.end() };
  }

  /** The start and end of the current record in the input's batch. See `Batch.origins`. */
  originStart(): number {
    const { origins } = this.batch;
    return typeof origins === 'object' ? origins[2 * this.index]! : this.start();
  }

  originEnd(): number {
    const { origins } = this.batch;
    return typeof origins === 'object' ? origins[2 * this.index + 1]! : this.end();
  }

  start(): number {
    return this.from - INPUT_START;
  }

  end(): number {
    return this.to - INPUT_START;
  }

  /** False for a blank line and for a record that was rejected. */
  private readRecord(): boolean {
    let start = this.from;
    if (bytes[start] !== OPEN_BRACE) {
      if ((view.getInt32(start, true) & 0xffffff) === BYTE_ORDER_MARK) start += 3;
      start = skipSpace(start);
      if (bytes[start] !== OPEN_BRACE) return this.passOverOther(start);
    }
    const spacesBefore = registers[SPACES_SEEN];
    const end = this.decoder.decode(start);
    kinds[RECORD_SLOT] = Kind.OBJECT;
    starts[RECORD_SLOT] = start;
    ends[RECORD_SLOT] = end;
    numbers[RECORD_SLOT] = registers[SPACES_SEEN] === spacesBefore ? 0 : 1;
    this.to = bytes[end] === NEWLINE ? end : endOfRecord(end);
    if (this.isCheckedUtf8 || isUtf8(bytes.subarray(start, end))) return true;
    this.reject('the record is not valid UTF-8');
    return false;
  }

  private passOverOther(start: number): false {
    if (bytes[start] === NEWLINE) {
      this.to = start;
      return false;
    }
    this.to = endOfRecord(skipValue(start, 0));
    this.reject(
      `a record must be a JSON object, not ${describeValue(readString(start, start + 1))}`,
    );
    return false;
  }

  /** The end of the message, or the line break before another record in it. */
  private endOfBadRecord(): number {
    const messageEnd = buffer.indexOf(NEWLINE, this.from);
    for (let p = this.from; p < messageEnd; p++) {
      if (bytes[p] === RETURN && bytes[p + 1] === OPEN_BRACE) return p;
    }
    return messageEnd;
  }
}

function endOfRecord(valueEnd: number): number {
  const next = skipSpace(valueEnd);
  if (bytes[next] === NEWLINE) return next;
  const lineBreak = bytes.subarray(valueEnd, next).lastIndexOf(RETURN);
  return lineBreak < 0 ? fail(next, 'unexpected text after the record') : valueEnd + lineBreak;
}

function describeValue(firstCharacter: string): string {
  const names: Record<string, string> = {
    '[': 'an array',
    '"': 'a string',
    t: 'a boolean',
    f: 'a boolean',
    n: 'null',
  };
  return names[firstCharacter] ?? 'a number';
}
