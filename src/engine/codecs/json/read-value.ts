/** Reads one JSON value from the heap into a slot. */
import { commitText, copyBytes, heap, reserveText, SPACES_SEEN } from '../../batch/heap.js';
import { CHARACTERS } from './characters.js';
import { POWERS_OF_TEN, productError } from './doubles.js';
import {
  ESCAPED_BYTES,
  escapedUnit,
  findSpecial,
  finishString,
  isDigit,
  skipNumber,
  skipValue,
} from './scan.js';
import { Kind, slots } from './slots.js';

const { bytes, buffer, registers } = heap;
const { kinds, starts, ends, numbers } = slots;
const { QUOTE, MINUS, DOT, ZERO, OPEN_BRACE, OPEN_BRACKET } = CHARACTERS;
const { LOWER_E, LOWER_N, LOWER_T, LOWER_U } = CHARACTERS;
const powersOfTen = POWERS_OF_TEN;

/** Any integer of this many digits is exact in a double. */
const EXACT_DIGITS = 15;

export function readValue(start: number, slot: number, depth: number): number {
  const first = bytes[start]!;
  let end: number;
  if (first === QUOTE) {
    const special = findSpecial(start + 1);
    const isPlain = bytes[special] === QUOTE;
    end = isPlain ? special + 1 : finishString(special);
    kinds[slot] = Kind.TEXT;
    numbers[slot] = isPlain ? 0 : 1;
  } else if (isDigit(first) || first === MINUS) {
    end = readNumber(start, slot);
  } else {
    const spacesBefore = registers[SPACES_SEEN];
    end = skipValue(start, depth);
    if (first === OPEN_BRACE || first === OPEN_BRACKET) {
      kinds[slot] = first === OPEN_BRACE ? Kind.OBJECT : Kind.ARRAY;
      numbers[slot] = registers[SPACES_SEEN] === spacesBefore ? 0 : 1;
    } else {
      kinds[slot] = first === LOWER_N ? Kind.NULL : Kind.BOOLEAN;
      numbers[slot] = first === LOWER_T ? 1 : 0;
    }
  }
  starts[slot] = start;
  ends[slot] = end;
  return end;
}

/** Sets the slot's kind and number, and returns the number's end. */
export function readNumber(start: number, slot: number): number {
  const sign = bytes[start] === MINUS ? -1 : 1;
  const first = sign < 0 ? start + 1 : start;
  let p = first;
  let digits = 0;
  let digit = bytes[p]! - ZERO;
  for (; digit >>> 0 <= 9; digit = bytes[++p]! - ZERO) digits = digits * 10 + digit;
  const point = p;
  if (digit === DOT - ZERO) {
    digit = bytes[++p]! - ZERO;
    for (; digit >>> 0 <= 9; digit = bytes[++p]! - ZERO) digits = digits * 10 + digit;
  }
  const isWellFormed = point > first && p !== point + 1;
  const hasLeadingZero = bytes[first] === ZERO && point > first + 1;
  const hasExponent = ((digit + ZERO) | 0x20) === LOWER_E;
  if (!isWellFormed || hasLeadingZero || hasExponent) return readRareNumber(start, slot);

  if (p === point) {
    if (digits > Number.MAX_SAFE_INTEGER) return readRareNumber(start, slot);
    kinds[slot] = Kind.INTEGER;
    // Adding zero turns -0 into 0.
    numbers[slot] = sign * digits + 0;
    return p;
  }
  const decimals = p - point - 1;
  if (decimals >= powersOfTen.length) return readRareNumber(start, slot);
  const isExact = digits <= Number.MAX_SAFE_INTEGER;
  const value = isExact ? digits / powersOfTen[decimals]! : longFraction(first, p, decimals);
  if (Number.isNaN(value)) return readRareNumber(start, slot);
  kinds[slot] = Kind.FRACTION;
  numbers[slot] = sign * value;
  return p;
}

/** A fraction with more digits than a double holds, or NaN when its rounding is in doubt. */
function longFraction(start: number, end: number, decimals: number): number {
  let head = 0;
  let tail = 0;
  let tailDigits = 0;
  for (let p = start; p < end; p++) {
    const digit = bytes[p]! - ZERO;
    if (digit < 0) continue;
    if (head < powersOfTen[EXACT_DIGITS - 1]!) {
      head = head * 10 + digit;
    } else {
      tail = tail * 10 + digit;
      tailDigits++;
    }
  }
  if (tailDigits > 4) return NaN;
  const shift = powersOfTen[tailDigits]!;
  const high = head * shift;
  const low = productError(head, shift, high) + tail;
  const divisor = powersOfTen[decimals]!;
  const quotient = high / divisor;
  const back = quotient * divisor;
  const correction = (high - back - productError(quotient, divisor, back) + low) / divisor;
  const result = quotient + correction * (1 + 1e-9);
  return result === quotient + correction * (1 - 1e-9) ? result : NaN;
}

function readRareNumber(start: number, slot: number): number {
  const end = skipNumber(start);
  const text = buffer.toString('latin1', start, end);
  const value = Number(text);
  numbers[slot] = value;
  kinds[slot] = /^-?\d{1,38}$/.test(text) ? integerKind(text, value) : Kind.FRACTION;
  return end;
}

function integerKind(text: string, value: number): number {
  const size = Math.abs(value);
  if (size <= Number.MAX_SAFE_INTEGER) return Kind.INTEGER;
  if (size < 2 ** 63) return Kind.WIDE_INTEGER;
  const exact = BigInt(text);
  return BigInt.asIntN(64, exact) === exact ? Kind.WIDE_INTEGER : Kind.HUGE_INTEGER;
}

/** Makes a text from the inside of a checked JSON string. See `TEXT_END`. */
export function unescapeText(start: number, end: number): number {
  const result = reserveText(end - start);
  let out = result;
  for (let p = start; ;) {
    const special = findSpecial(p);
    out = copyBytes(out, p, special);
    if (special >= end) return commitText(result, out);
    if (bytes[special + 1] !== LOWER_U) {
      bytes[out++] = ESCAPED_BYTES[bytes[special + 1]!]!;
      p = special + 2;
      continue;
    }
    let code = escapedUnit(special);
    p = special + 6;
    if (code >> 10 === 0x36) {
      code = 0x10000 + ((code - 0xd800) << 10) + (escapedUnit(p) - 0xdc00);
      p += 6;
    }
    out = writeCodePoint(out, code);
  }
}

function writeCodePoint(start: number, code: number): number {
  if (code < 0x80) {
    bytes[start] = code;
    return start + 1;
  }
  const followers = 1 + Number(code >= 0x800) + Number(code >= 0x10000);
  bytes[start] = (0xff80 >> followers) | (code >> (6 * followers));
  for (let index = 1; index <= followers; index++) {
    bytes[start + index] = 0x80 | ((code >> (6 * (followers - index))) & 0x3f);
  }
  return start + followers + 1;
}

/** The checked JSON string at a span, quotes included, as a JavaScript string. */
export function readJsonString(start: number, end: number): string {
  return JSON.parse(buffer.toString('utf8', start, end)) as string;
}
