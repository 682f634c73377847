import { type Batch, type Format, NEWLINE } from '../batch/batch.js';
import { takeBuffer } from '../batch/pool.js';
import type { InputRejection } from '../components/definition.js';
import { PartialRecord, type Splitter } from './splitter.js';

const RETURN = 0x0d;
const LINE_END = Buffer.of(NEWLINE);
const BYTE_ORDER_MARK = Buffer.from('\ufeff');

/** Makes a batch of the whole lines in each chunk. It never looks for the lines between. */
export class LineSplitter implements Splitter {
  private readonly partial = new PartialRecord();
  private isFirst = true;

  constructor(private readonly format: Format) {}

  *take(chunk: Buffer): Iterable<Batch | InputRejection> {
    const { partial } = this;
    const firstEnd = chunk.indexOf(NEWLINE);
    const lastEnd = chunk.lastIndexOf(NEWLINE);
    if (firstEnd >= 0) {
      partial.add(chunk, 0, firstEnd);
      const start = partial.isOversize ? firstEnd + 1 : firstEnd;
      if (partial.isOversize) yield partial.refuse();
      if (start <= lastEnd) yield this.batchOf(partial.take(), chunk.subarray(start, lastEnd + 1));
    }
    partial.add(chunk, lastEnd + 1, chunk.length);
  }

  end(): Iterable<Batch | InputRejection> {
    return this.partial.size > 0 ? this.take(LINE_END) : [];
  }

  private batchOf(head: Buffer, rest: Buffer): Batch {
    let bytes = takeBuffer(head.length + rest.length);
    rest.copy(bytes, head.copy(bytes));
    if (this.isFirst && bytes.subarray(0, 3).equals(BYTE_ORDER_MARK)) bytes = bytes.subarray(3);
    this.isFirst = false;
    // To JSON a return is only white space, so there it can stay.
    return { format: this.format, bytes: this.format === 'bytes' ? withoutReturns(bytes) : bytes };
  }
}

/** Turns each CRLF into LF, in place. */
function withoutReturns(bytes: Buffer): Buffer {
  let out = bytes.indexOf(RETURN);
  if (out < 0) return bytes;
  for (let p = out; p < bytes.length; p++) {
    if (bytes[p] !== RETURN || bytes[p + 1] !== NEWLINE) bytes[out++] = bytes[p]!;
  }
  return bytes.subarray(0, out);
}
