/** Writes the values of DuckDB's result vectors into the heap as JSON. */
import { type DuckDBType, DuckDBTypeId, DuckDBVector } from '@duckdb/node-api';
import duckdb from '@duckdb/node-bindings';
import {
  copyBytes,
  heap,
  Literal,
  loadBytes,
  reserveText,
  resetScratch,
  writeAscii,
} from '../../batch/heap.js';
import { FIRST_DAY, LAST_DAY } from '../../codecs/json/calendar.js';
import { CHARACTERS } from '../../codecs/json/characters.js';
import { closeWith } from '../../codecs/json/members.js';
import { JsonFault, skipSpace, skipValue } from '../../codecs/json/scan.js';
import { writeDecimal, writeDouble, writeInteger } from '../../codecs/json/write-number.js';
import {
  copyCompact,
  writeBoolean,
  writeJsonDate,
  writeJsonTimestamp,
  writeNull,
  writeText,
} from '../../codecs/json/write-value.js';
import { integerReader, StringReader, viewOf } from './vector-memory.js';

const { bytes, buffer } = heap;
const { NEWLINE, RETURN, QUOTE, COMMA, COLON } = CHARACTERS;
const { OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET } = CHARACTERS;

/** Writes the value of `row` at `out` and returns its end. */
export type ValueWriter = (row: number, out: number) => number;

/** Writes the JSON for the text at a span of the heap, and returns its end. */
export type TextWriter = (out: number, start: number, end: number) => number;

export interface Source {
  vector: duckdb.Vector;
  type: DuckDBType;
  count: number;
  /** For text that is to be written as something else. */
  textWriter?: TextWriter;
  /** Gives the text for NaN or an infinity. */
  nonFinite: (value: number) => string;
}

export function valueWriter(source: Source): ValueWriter {
  const write = presentValueWriter(source);
  const validity = duckdb.vector_get_validity(source.vector, Math.ceil(source.count / 64) * 8);
  if (!validity) return write;
  return (row, out) => (validity[row >> 3]! & (1 << (row & 7)) ? write(row, out) : writeNull(out));
}

/** Writes a row's members, each followed by a comma. */
export function membersWriter(names: readonly string[], values: ValueWriter[]): ValueWriter {
  const keys = names.map((name) => new Literal(`${JSON.stringify(name)}:`));
  return (row, from) => {
    let out = from;
    for (let index = 0; index < keys.length; index++) {
      out = values[index]!(row, keys[index]!.write(out));
      bytes[out++] = COMMA;
    }
    return out;
  };
}

export function objectWriter(members: ValueWriter): ValueWriter {
  return (row, out) => {
    bytes[out] = OPEN_BRACE;
    return closeWith(members(row, out + 1), CLOSE_BRACE);
  };
}

const INTEGER_BYTES: Partial<Record<DuckDBTypeId, number>> = {
  [DuckDBTypeId.TINYINT]: 1,
  [DuckDBTypeId.SMALLINT]: 2,
  [DuckDBTypeId.INTEGER]: 4,
  [DuckDBTypeId.BIGINT]: 8,
  [DuckDBTypeId.HUGEINT]: 16,
};

const MICROS_PER_TICK: Partial<Record<DuckDBTypeId, number>> = {
  [DuckDBTypeId.TIMESTAMP_S]: 1e6,
  [DuckDBTypeId.TIMESTAMP_MS]: 1e3,
  [DuckDBTypeId.TIMESTAMP]: 1,
  [DuckDBTypeId.TIMESTAMP_TZ]: 1,
};

function presentValueWriter(source: Source): ValueWriter {
  const { vector, type, count } = source;
  const integerBytes = INTEGER_BYTES[type.typeId];
  if (integerBytes) return scaledWriter(source, integerBytes, 0);
  const microsPerTick = MICROS_PER_TICK[type.typeId];
  if (microsPerTick) return timestampWriter(source, microsPerTick);
  switch (type.typeId) {
    case DuckDBTypeId.SQLNULL:
      return (_row, out) => writeNull(out);
    case DuckDBTypeId.BOOLEAN: {
      const data = duckdb.vector_get_data(vector, count);
      return (row, out) => writeBoolean(out, data[row] !== 0);
    }
    case DuckDBTypeId.DECIMAL:
      return scaledWriter(source, decimalBytes(type.width), type.scale);
    case DuckDBTypeId.DOUBLE:
    case DuckDBTypeId.FLOAT:
      return floatWriter(source);
    case DuckDBTypeId.DATE:
      return dateWriter(source);
    case DuckDBTypeId.VARCHAR:
    case DuckDBTypeId.BLOB:
      return stringWriter(source);
    case DuckDBTypeId.STRUCT: {
      const values = type.entryTypes.map((entryType, index) => {
        const child = duckdb.struct_vector_get_child(vector, index);
        return valueWriter({ ...source, vector: child, type: entryType });
      });
      return objectWriter(membersWriter(type.entryNames, values));
    }
    case DuckDBTypeId.LIST:
    case DuckDBTypeId.MAP:
    case DuckDBTypeId.ARRAY:
      return collectionWriter(source);
    default:
      return generalWriter(source);
  }
}

function decimalBytes(width: number): number {
  if (width <= 9) return width <= 4 ? 2 : 4;
  return width <= 18 ? 8 : 16;
}

const PLAIN_NUMBER_TYPES = /^(U?[A-Z]*INT(EGER)?|BIGNUM|DECIMAL)\b/;

/** Any value, through the text that the client library gives it. */
function generalWriter({ vector, type, count }: Source): ValueWriter {
  const name = type.toString();
  const isNumber = PLAIN_NUMBER_TYPES.test(name);
  let values: DuckDBVector | undefined;
  return (row, out) => {
    const text = String((values ??= DuckDBVector.create(vector, count, type)).getItem(row));
    if (isNumber) return writeAscii(out, text);
    const isoText = name.startsWith('TIMESTAMP') ? text.replace(/(?<=\d) (?=\d)/, 'T') : text;
    return loadBytes(out, Buffer.from(JSON.stringify(isoText)));
  };
}

function scaledWriter(source: Source, size: number, scale: number): ValueWriter {
  const read = integerReader(source.vector, source.count, size);
  const general = generalWriter(source);
  return (row, out) => {
    const value = read(row);
    if (Number.isNaN(value) || scale > 22) return general(row, out);
    return scale === 0 ? writeInteger(out, value) : writeDecimal(out, value, scale);
  };
}

function timestampWriter(source: Source, microsPerTick: number): ValueWriter {
  const read = integerReader(source.vector, source.count, 8);
  const general = generalWriter(source);
  const isZoned = source.type.typeId === DuckDBTypeId.TIMESTAMP_TZ;
  return (row, out) => {
    const micros = read(row) * microsPerTick;
    if (Number.isSafeInteger(micros)) return writeJsonTimestamp(out, micros, isZoned);
    return general(row, out);
  };
}

const INFINITE_DATE = 2 ** 31 - 1;

function dateWriter(source: Source): ValueWriter {
  const read = integerReader(source.vector, source.count, 4);
  const general = generalWriter(source);
  return (row, out) => {
    const days = read(row);
    if (Math.abs(days) === INFINITE_DATE)
      return writeAscii(out, days > 0 ? '"infinity"' : '"-infinity"');
    return days >= FIRST_DAY && days <= LAST_DAY ? writeJsonDate(out, days) : general(row, out);
  };
}

/** The double with the fewest digits that is the same 32-bit float. */
function widenFloat(value: number): number {
  for (let digits = 6; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return Number(value.toPrecision(9));
}

function floatWriter({ vector, type, count, nonFinite }: Source): ValueWriter {
  const isDouble = type.typeId === DuckDBTypeId.DOUBLE;
  const data = viewOf(vector, count * (isDouble ? 8 : 4));
  return (row, out) => {
    const value = isDouble ? data.getFloat64(row * 8, true) : data.getFloat32(row * 4, true);
    if (!Number.isFinite(value)) return writeAscii(out, nonFinite(value));
    return writeDouble(out, isDouble ? value : widenFloat(value));
  };
}

function stringWriter({ vector, type, count, textWriter = writeText }: Source): ValueWriter {
  const strings = new StringReader(vector, count);
  let write = type.alias === 'JSON' ? writeJsonText : textWriter;
  if (type.typeId === DuckDBTypeId.BLOB) write = writeHex;
  return (row, out) => {
    resetScratch();
    const start = reserveText(strings.sizeOf(row));
    return write(out, start, strings.load(row, start));
  };
}

function writeHex(out: number, start: number, end: number): number {
  return writeAscii(out, `"${buffer.toString('hex', start, end)}"`);
}

/** DuckDB's JSON type also admits NaN and trailing commas. Such a value is written as a string. */
function writeJsonText(out: number, start: number, end: number): number {
  for (let p = start; p < end; p++) if (bytes[p] === NEWLINE) bytes[p] = RETURN;
  bytes[end] = NEWLINE;
  try {
    if (skipSpace(skipValue(skipSpace(start), 1)) === end) return copyCompact(out, start, end);
  } catch (error) {
    if (!(error instanceof JsonFault)) throw error;
  }
  return writeText(out, start, end);
}

function collectionWriter(source: Source): ValueWriter {
  const { vector, type, count } = source;
  if (type.typeId === DuckDBTypeId.ARRAY) {
    const child = duckdb.array_vector_get_child(vector);
    const items = { ...source, vector: child, type: type.valueType, count: count * type.length };
    return itemsWriter(valueWriter(items), (row) => [row * type.length, type.length], false);
  }
  const entries = viewOf(vector, count * 16);
  const rangeOf = (row: number): [number, number] => [
    entries.getUint32(row * 16, true),
    entries.getUint32(row * 16 + 8, true),
  ];
  const child = duckdb.list_vector_get_child(vector);
  const items = { ...source, vector: child, count: duckdb.list_vector_get_size(vector) };
  if (type.typeId === DuckDBTypeId.LIST) {
    return itemsWriter(valueWriter({ ...items, type: type.valueType }), rangeOf, false);
  }
  if (type.typeId !== DuckDBTypeId.MAP) throw new TypeError('Expected a collection.');
  const [key, value] = [type.keyType, type.valueType].map((partType, index) =>
    valueWriter({ ...items, vector: duckdb.struct_vector_get_child(child, index), type: partType }),
  );
  return itemsWriter(entryWriter(key!, value!), rangeOf, true);
}

function entryWriter(key: ValueWriter, value: ValueWriter): ValueWriter {
  return (row, start) => {
    let out = key(row, start);
    if (bytes[start] !== QUOTE) {
      const text = reserveText(out - start);
      out = writeText(start, text, copyBytes(text, start, out));
    }
    bytes[out] = COLON;
    return value(row, out + 1);
  };
}

function itemsWriter(
  item: ValueWriter,
  rangeOf: (row: number) => [first: number, length: number],
  isObject: boolean,
): ValueWriter {
  return (row, from) => {
    const [first, length] = rangeOf(row);
    let out = from;
    bytes[out++] = isObject ? OPEN_BRACE : OPEN_BRACKET;
    for (let index = first; index < first + length; index++) {
      out = item(index, out);
      bytes[out++] = COMMA;
    }
    return closeWith(out, isObject ? CLOSE_BRACE : CLOSE_BRACKET);
  };
}
