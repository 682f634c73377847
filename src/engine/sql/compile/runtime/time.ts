/** What kernels call for dates and timestamps. NaN, or -1 for a text, leaves the record to DuckDB. */
import {
  commitText,
  copyBytes,
  heap,
  loadBytes,
  reserveText,
  writeAscii,
} from '../../../batch/heap.js';
import {
  civilFromDays,
  daysFromCivil,
  MICROS_PER_DAY,
  MICROS_PER_SECOND,
} from '../../../codecs/json/calendar.js';
import { CHARACTERS } from '../../../codecs/json/characters.js';
import { isDigit } from '../../../codecs/json/scan.js';
import { writeDate, writeTimestamp } from '../../../codecs/json/write-value.js';

export { civilFromDays, floorDivide } from '../../../codecs/json/calendar.js';

const { bytes } = heap;
const { SPACE, PLUS, MINUS, DOT, ZERO, COLON } = CHARACTERS;
const SLASH = 0x2f;
const UPPER_T = 0x54;
const UPPER_Z = 0x5a;
const DATE_BYTES = 10;
const LONGEST_TIMESTAMP = 32;

export function floorModulo(value: number, unit: number): number {
  const remainder = value % unit;
  return remainder < 0 ? remainder + unit : remainder;
}

export function exactMicros(micros: number): number {
  return Math.abs(micros) <= Number.MAX_SAFE_INTEGER ? micros : NaN;
}

/** The first day of the month, quarter or year. */
export function firstDayOfPeriod(days: number, months: number): number {
  const civil = civilFromDays(days);
  const month = ((civil / 100) | 0) % 100;
  return daysFromCivil((civil / 10_000) | 0, month - ((month - 1) % months), 1);
}

/** Two digits as a number. Anything else gives one too large for any part of a time. */
function twoDigits(p: number): number {
  const tens = bytes[p]!;
  const ones = bytes[p + 1]!;
  return isDigit(tens) && isDigit(ones) ? (tens - ZERO) * 10 + (ones - ZERO) : 10_000;
}

function readDate(start: number): number {
  const year = twoDigits(start) * 100 + twoDigits(start + 2);
  const month = twoDigits(start + 5);
  const day = twoDigits(start + 8);
  const mark = bytes[start + 4];
  if ((mark !== MINUS && mark !== SLASH) || bytes[start + 7] !== mark) return NaN;
  if (year < 1 || year > 9999 || month < 1 || month > 12 || day < 1) return NaN;
  const days = daysFromCivil(year, month, day);
  return day <= 28 || days < daysFromCivil(year, month + 1, 1) ? days : NaN;
}

export function parseDate(start: number, end: number): number {
  if (end - start === DATE_BYTES) return readDate(start);
  return Number.isNaN(parseTimestamp(start, end, false)) ? NaN : readDate(start);
}

/** `DATE[(T| )HH:MM[:SS[.fraction][Z|±HH:MM]]]`. As in DuckDB, only a zoned type heeds the offset. */
export function parseTimestamp(start: number, end: number, isZoned: boolean): number {
  if (end - start < DATE_BYTES) return NaN;
  const midnight = exactMicros(readDate(start) * MICROS_PER_DAY);
  let p = start + DATE_BYTES;
  if (p === end) return midnight;
  if (end - p < 6 || (bytes[p] !== UPPER_T && bytes[p] !== SPACE)) return NaN;
  let seconds = hoursAndMinutes(p + 1);
  p += 6;
  if (p === end) return midnight + seconds * MICROS_PER_SECOND;
  if (end - p < 3 || bytes[p] !== COLON || twoDigits(p + 1) > 59) return NaN;
  seconds += twoDigits(p + 1);
  p += 3;
  let micros = 0;
  if (p + 1 < end && bytes[p] === DOT && isDigit(bytes[p + 1]!)) {
    for (let unit = 100_000; ++p < end && isDigit(bytes[p]!); unit = (unit / 10) | 0) {
      micros += (bytes[p]! - ZERO) * unit;
    }
  }
  const offset = p === end ? 0 : utcOffset(p, end);
  if (Number.isNaN(offset)) return NaN;
  return midnight + ((seconds - (isZoned ? offset : 0)) * MICROS_PER_SECOND + micros);
}

function hoursAndMinutes(p: number): number {
  const hours = twoDigits(p);
  const minutes = twoDigits(p + 3);
  return bytes[p + 2] === COLON && hours < 24 && minutes < 60 ? hours * 3600 + minutes * 60 : NaN;
}

function utcOffset(p: number, end: number): number {
  const sign = bytes[p];
  if (end - p === 1 && sign === UPPER_Z) return 0;
  if (end - p !== 6 || (sign !== PLUS && sign !== MINUS)) return NaN;
  return sign === PLUS ? hoursAndMinutes(p + 1) : -hoursAndMinutes(p + 1);
}

export function dateText(days: number): number {
  const start = reserveText(DATE_BYTES);
  return commitText(start, writeDate(start, days));
}

export function timestampText(micros: number, isZoned: boolean): number {
  const start = reserveText(LONGEST_TIMESTAMP);
  return commitText(start, writeAscii(writeTimestamp(start, micros, SPACE), isZoned ? '+00' : ''));
}

/** Literal bytes, or a span of the text `YYYY-MM-DD HH:MM:SS`. */
type FormatPart = Uint8Array | readonly [start: number, end: number];

const SPECIFIERS: Readonly<Record<string, FormatPart>> = {
  '%Y': [0, 4],
  '%m': [5, 7],
  '%d': [8, 10],
  '%H': [11, 13],
  '%M': [14, 16],
  '%S': [17, 19],
};

/** The parts of a `strftime` format, or undefined if it has a specifier that kernels lack. */
export function parseFormat(format: string): FormatPart[] | undefined {
  const pieces = format.match(/%.?|[^%]+/gs) ?? [];
  const parts = pieces.map((piece) =>
    piece.startsWith('%') ? SPECIFIERS[piece] : Buffer.from(piece),
  );
  return format.length <= 64 && parts.every((part) => part !== undefined) ? parts : undefined;
}

export function formatTimestamp(micros: number, parts: readonly FormatPart[]): number {
  if (Number.isNaN(micros)) return -1;
  const full = timestampText(micros, false);
  const start = reserveText(256);
  let out = start;
  for (const part of parts) {
    out =
      part instanceof Uint8Array
        ? loadBytes(out, part)
        : copyBytes(out, full + part[0], full + part[1]);
  }
  return commitText(start, out);
}
