export const KiB = 1024;
export const MiB = 1024 * KiB;

/** The largest record, going in or coming out of a query. */
export const MAX_RECORD_BYTES = 32 * MiB;
export const ROW_TOO_LARGE = `the result is larger than ${MAX_RECORD_BYTES / MiB} MiB`;
/** Producers end a batch once it has this size, so it never passes this plus one record. */
export const BATCH_BYTES = 1 * MiB;
/** The size for work that has a high cost per batch. */
export const LARGE_BATCH_BYTES = 4 * MiB;
export const NEWLINE = 0x0a;

/**
 * - `bytes`: opaque messages.
 * - `json`: messages that should hold JSON objects, not yet checked.
 * - `rows`: one checked, compact JSON object per line.
 */
export type Format = 'bytes' | 'json' | 'rows';

/** A column's SQL type, which its JSON text alone may not tell: TIMESTAMP or DECIMAL, say. */
export interface ColumnType {
  sql: string;
  members?: ColumnTypes;
  item?: ColumnType;
}

export type ColumnTypes = ReadonlyMap<string, ColumnType>;

/** The column that holds a message's payload when SQL sees it. */
export const VALUE_COLUMN = '__value__';

/** The unit of work. It is plain data, so it can move between threads. */
export interface Batch {
  format: Format;
  /** The messages, each followed by a newline. */
  bytes: Buffer;
  /** Where each message ends. Without it, every line is a message. */
  ends?: Int32Array;
  /** The number of messages. The first reader to pass over all of them fills it in. */
  count?: number;
  types?: ColumnTypes;
  /** The columns that every row has, so that even an empty result can be given a header. */
  names?: readonly string[];
  /** Whether typed rows hold the stand-ins of `non-finite.ts`. */
  hasNonFinite?: boolean;
  /** For rows, what `__value__` is: one of their columns, or the text of the whole row. */
  payload?: 'column' | 'row';
  /**
   * What a message is dead-lettered as. `self`: this is the batch that the input gave. An array:
   * a start and an end in that batch for each message. Absent: the message as it stands.
   */
  origins?: 'self' | Int32Array;
  /** Where the first message of the input's batch lay, once the stream knows it. */
  position?: Position;
}

export interface Position {
  /** A file, an artifact or the input's name. */
  source: string;
  unit: 'line' | 'record';
  /** Counted from 1. */
  number: number;
}

export interface Span {
  start: number;
  end: number;
}

/** A record that cannot go on: a span of the input's batch, or its own bytes. */
export interface Rejection {
  record: Span | Uint8Array;
  reason: string;
  position?: Position;
}

/** Where a stage sends its results. An emitted batch belongs to the receiver. */
export interface Sink {
  emit(batch: Batch): Promise<void>;
  reject: (rejection: Rejection) => void;
}

/** Keeps what it is sent. */
export class CollectingSink implements Sink {
  readonly batches: Batch[] = [];
  readonly rejections: Rejection[] = [];

  emit(batch: Batch): Promise<void> {
    this.batches.push(batch);
    return Promise.resolve();
  }

  reject(rejection: Rejection): void {
    this.rejections.push(rejection);
  }
}

/** Passes a sink's rejections on, and its batches through `emit`. */
export function divert(sink: Sink, emit: Sink['emit']): Sink {
  return { emit, reject: (rejection) => sink.reject(rejection) };
}

export function forEachMessage(
  batch: Batch,
  visit: (start: number, end: number, index: number) => void,
): void {
  const { bytes, ends } = batch;
  let index = 0;
  for (let start = 0; start < bytes.length; index++) {
    const end = ends ? ends[index]! : bytes.indexOf(NEWLINE, start);
    visit(start, end, index);
    start = end + 1;
  }
  batch.count = index;
}

export function countMessages(batch: Batch): number {
  if (batch.count === undefined) forEachMessage(batch, () => {});
  return batch.count!;
}

/** The span of the input's batch that message `index`, at `span` here, came from. */
export function originOf(batch: Batch, index: number, span: Span): Span | undefined {
  const { origins } = batch;
  if (origins === 'self') return span;
  return origins && { start: origins[2 * index]!, end: origins[2 * index + 1]! };
}

export function rejectionOf(batch: Batch, index: number, span: Span, reason: string): Rejection {
  const origin = originOf(batch, index, span);
  if (origin) return { record: origin, reason };
  const record = Buffer.from(batch.bytes.subarray(span.start, span.end));
  const position = batch.position && { ...batch.position, number: batch.position.number + index };
  return { record, reason, position };
}
