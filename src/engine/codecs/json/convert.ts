/** Conversions between messages and rows. */
import { isUtf8 } from 'node:buffer';
import {
  type Batch,
  forEachMessage,
  originOf,
  rejectionOf,
  ROW_TOO_LARGE,
  type Sink,
  VALUE_COLUMN,
  MAX_RECORD_BYTES,
  BATCH_BYTES,
} from '../../batch/batch.js';
import { MessageBuilder } from '../../batch/builders.js';
import { heap, resetScratch, TEXT_END } from '../../batch/heap.js';
import { FieldTree } from './fields.js';
import { type KeyTest, writeRecord } from './members.js';
import { findField } from './object-decoder.js';
import { readJsonString, unescapeText } from './read-value.js';
import { RecordReader } from './record-reader.js';
import { RowWriter } from './row-writer.js';
import { Kind, RECORD_SLOT, slots } from './slots.js';

const { bytes, registers } = heap;
const { kinds, starts, ends } = slots;

/** Checks records and writes them compactly, with only some members or without nulls if asked. */
export class RowCopier {
  private readonly reader = new RecordReader(new FieldTree());
  private readonly rows = new RowWriter();
  private readonly keeps: KeyTest | undefined;

  constructor(
    private readonly included?: readonly string[],
    private readonly omitsNulls = false,
  ) {
    if (!included) return;
    const wanted = new FieldTree();
    for (const name of included) wanted.field([name]);
    this.keeps = (key, keyEnd) => findField(wanted.root, key, keyEnd) !== undefined;
  }

  /** A copy is never larger than its batch, so it always fits the heap. */
  copy(batch: Batch, sink: Pick<Sink, 'reject'>): Batch {
    const { reader, rows, keeps, omitsNulls, included } = this;
    if (batch.format === 'rows' && !keeps && !omitsNulls) return batch;
    reader.open(batch, sink);
    while (reader.next()) rows.endRowFrom(writeRecord(rows.position, keeps, omitsNulls), reader);
    const names = batch.names?.filter((name) => included?.includes(name) ?? true);
    return { ...rows.take(), names, types: batch.types, hasNonFinite: batch.hasNonFinite };
  }
}

/** Makes a message of each row's text column. */
export class ColumnExtractor {
  private readonly reader: RecordReader;
  private readonly slot: number;

  /** With `keepsOtherRows`, a row that lacks the column is itself the message. */
  constructor(
    private readonly column: string,
    private readonly keepsOtherRows: boolean,
  ) {
    const tree = new FieldTree();
    this.slot = tree.field([column]).slot;
    this.reader = new RecordReader(tree);
  }

  extract(batch: Batch, sink: Pick<Sink, 'reject'>): Batch {
    const { reader, slot } = this;
    const messages = new MessageBuilder();
    const isBlob = batch.types?.get(this.column)?.sql === 'BLOB';
    reader.open(batch, sink);
    while (reader.next()) {
      const origin = originOf(batch, reader.index, reader.span());
      const kind = kinds[slot];
      if (kind === Kind.TEXT && isBlob) {
        const content = Buffer.from(readJsonString(starts[slot]!, ends[slot]!), 'hex');
        messages.add(content, 0, content.length, origin);
      } else if (kind === Kind.TEXT) {
        resetScratch();
        const start = unescapeText(starts[slot]! + 1, ends[slot]! - 1);
        messages.add(bytes, start, registers[TEXT_END], origin);
      } else if (kind === Kind.NULL || (kind === Kind.ABSENT && !this.keepsOtherRows)) {
        reader.reject(`${this.column} is NULL, so there is no message`);
      } else {
        const whole = kind === Kind.ABSENT ? RECORD_SLOT : slot;
        messages.add(bytes, starts[whole], ends[whole], origin);
      }
    }
    return messages.take('bytes');
  }
}

/** Makes each message a row with the one text column `__value__`. */
export function wrapMessages(batch: Batch, sink: Pick<Sink, 'reject'>): Batch[] {
  const batches: Batch[] = [];
  const rows = new MessageBuilder();
  const endBatch = (): number => batches.push({ ...rows.take('rows'), ends: undefined });
  forEachMessage(batch, (start, end, index) => {
    const message = batch.bytes.subarray(start, end);
    const row = Buffer.from(`{"${VALUE_COLUMN}":${JSON.stringify(message.toString())}}`);
    const reject = (reason: string): void =>
      sink.reject(rejectionOf(batch, index, { start, end }, reason));
    if (!isUtf8(message)) reject('SQL reads a message as text, and this one is not valid UTF-8');
    else if (row.length > MAX_RECORD_BYTES) reject(ROW_TOO_LARGE);
    else rows.add(row, 0, row.length, originOf(batch, index, { start, end }));
    if (rows.size >= BATCH_BYTES) endBatch();
  });
  endBatch();
  return batches;
}
