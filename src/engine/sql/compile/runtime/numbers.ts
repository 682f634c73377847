/** What kernels call for numbers. NaN leaves the record to DuckDB. */
import {
  commitText,
  copyBytes,
  heap,
  readString,
  reserveText,
  writeAscii,
} from '../../../batch/heap.js';
import { CHARACTERS } from '../../../codecs/json/characters.js';
import { readNumber } from '../../../codecs/json/read-value.js';
import { isDigit, JsonFault } from '../../../codecs/json/scan.js';
import { Kind, slots, SPARE_SLOT } from '../../../codecs/json/slots.js';
import { writeDecimal, writeDouble } from '../../../codecs/json/write-number.js';

const { bytes } = heap;
const { kinds, numbers } = slots;
const { NEWLINE, PLUS, MINUS, ZERO } = CHARACTERS;

export function roundHalfAway(value: number): number {
  return value < 0 ? -Math.round(-value) : Math.round(value);
}

export function roundHalfEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}

export function isInt32(value: number): boolean {
  return (value | 0) === value;
}

/** Whether a text has no digit and is none of the words that stand for a number or a time. */
export function isNeverNumeric(start: number, end: number): boolean {
  for (let p = start; p < end; p++) if (isDigit(bytes[p]!)) return false;
  return !/inf|nan|epoch|^\s*[-+.]/i.test(readString(start, end));
}

export function parseInteger(start: number, end: number): number {
  const first = bytes[start] === MINUS || bytes[start] === PLUS ? start + 1 : start;
  if (first >= end) return NaN;
  let value = 0;
  for (let p = first; p < end; p++) {
    if (!isDigit(bytes[p]!)) return NaN;
    value = value * 10 + (bytes[p]! - ZERO);
  }
  return bytes[start] === MINUS ? -value : value;
}

export function parseDouble(start: number, end: number): number {
  const copy = reserveText(end - start + 1);
  const copyEnd = copyBytes(copy, start, end);
  bytes[copyEnd] = NEWLINE;
  try {
    if (readNumber(copy, SPARE_SLOT) !== copyEnd) return NaN;
  } catch (error) {
    if (error instanceof JsonFault) return NaN;
    throw error;
  }
  const value = numbers[SPARE_SLOT]!;
  const isNegativeZero =
    value === 0 && kinds[SPARE_SLOT] === Kind.INTEGER && bytes[start] === MINUS;
  return isNegativeZero || !Number.isFinite(value) ? NaN : value;
}

const LONGEST_NUMBER = 48;

export function decimalText(scaled: number, scale: number): number {
  const start = reserveText(LONGEST_NUMBER);
  return commitText(start, writeDecimal(start, scaled, scale));
}

export function doubleText(value: number): number {
  const size = Math.abs(value);
  // Outside this range DuckDB writes an exponent.
  if (size !== 0 && !(size >= 1e-4 && size < 1e15)) return -1;
  const start = reserveText(LONGEST_NUMBER);
  return commitText(start, writeDouble(start, value));
}

export function booleanText(value: boolean): number {
  const start = reserveText(LONGEST_NUMBER);
  return commitText(start, writeAscii(start, value ? 'true' : 'false'));
}
