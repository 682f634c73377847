/** Checks JSON values in the heap and finds their ends. A newline always ends the record. */
import { heap, SPACES_SEEN, writeAscii } from '../../batch/heap.js';
import { CHARACTERS, WORDS } from './characters.js';

const { bytes, view, registers } = heap;
const { TAB, RETURN, SPACE, QUOTE, PLUS, COMMA, MINUS, DOT, ZERO, COLON, BACKSLASH } = CHARACTERS;
const { OPEN_BRACKET, CLOSE_BRACKET, OPEN_BRACE, CLOSE_BRACE } = CHARACTERS;
const { LOWER_E, LOWER_F, LOWER_N, LOWER_T, LOWER_U } = CHARACTERS;

export const MAX_DEPTH = 256;

export class JsonFault extends Error {
  position = 0;
}

// Reused, because capturing a stack trace would cost more than a whole record does.
const fault = new JsonFault();

export function fail(position: number, problem: string): never {
  fault.message = problem;
  fault.position = position;
  throw fault;
}

export function skipSpace(from: number): number {
  if (bytes[from]! > SPACE) return from;
  let p = from;
  for (let byte = bytes[p]; byte === SPACE || byte === TAB || byte === RETURN;) byte = bytes[++p];
  if (p > from) registers[SPACES_SEEN]!++;
  return p;
}

/** The first quote, backslash or control character at or after `from`, found a word at a time. */
export function findSpecial(from: number): number {
  for (let p = from; ; p = (p + 4) | 0) {
    const word = view.getInt32(p, true);
    const quoteOrControl = ((word ^ 0x02020202) - 0x21212121) | 0;
    const backslash = ((word ^ 0x5c5c5c5c) - 0x01010101) | 0;
    const found = (quoteOrControl | backslash) & ~word & 0x80808080;
    if (found !== 0) return (p + ((31 - Math.clz32(found & (0 - found))) >> 3)) | 0;
  }
}

/** From the first special byte in a string to just past its closing quote. */
export function finishString(special: number): number {
  let p = special;
  while (bytes[p] !== QUOTE) {
    if (bytes[p] !== BACKSLASH) fail(p, 'a string is not closed, or holds a control character');
    p = findSpecial(skipEscape(p));
  }
  return p + 1;
}

export function skipString(quote: number): number {
  const special = findSpecial(quote + 1);
  return bytes[special] === QUOTE ? special + 1 : finishString(special);
}

/** The byte that each one-letter escape stands for. */
export const ESCAPED_BYTES = new Uint8Array(256);
for (const letter of '"\\/bfnrt') {
  ESCAPED_BYTES[letter.charCodeAt(0)] = (JSON.parse(`"\\${letter}"`) as string).charCodeAt(0);
}

const HEX_DIGITS = Int8Array.from({ length: 256 }, (_, byte) => {
  const value = Number.parseInt(String.fromCharCode(byte), 16);
  return Number.isNaN(value) ? -1 : value;
});

/** The code unit of the `\uXXXX` at `p`, or a negative number if there is none. */
export function escapedUnit(p: number): number {
  if (bytes[p] !== BACKSLASH || bytes[p + 1] !== LOWER_U) return -1;
  let unit = 0;
  for (let offset = 2; offset < 6; offset++) unit = (unit << 4) | HEX_DIGITS[bytes[p + offset]!]!;
  return unit;
}

function skipEscape(p: number): number {
  if (ESCAPED_BYTES[bytes[p + 1]!] !== 0) return p + 2;
  const unit = escapedUnit(p);
  if (unit < 0) fail(p, 'a string has an invalid escape');
  if (unit >> 11 !== 0x1b) return p + 6;
  if (unit < 0xdc00 && escapedUnit(p + 6) >> 10 === 0x37) return p + 12;
  // Half of a surrogate pair has no UTF-8 form, so it becomes the replacement character.
  return writeAscii(p + 2, 'fffd');
}

export function isDigit(byte: number): boolean {
  return (byte - ZERO) >>> 0 <= 9;
}

function skipDigits(from: number): number {
  if (!isDigit(bytes[from]!)) fail(from, 'expected a digit');
  let p = from + 1;
  while (isDigit(bytes[p]!)) p++;
  return p;
}

export function skipNumber(from: number): number {
  let p = bytes[from] === MINUS ? from + 1 : from;
  p = bytes[p] === ZERO ? p + 1 : skipDigits(p);
  if (bytes[p] === DOT) p = skipDigits(p + 1);
  if ((bytes[p]! | 0x20) !== LOWER_E) return p;
  const isSigned = bytes[p + 1] === PLUS || bytes[p + 1] === MINUS;
  return skipDigits(isSigned ? p + 2 : p + 1);
}

/** From just past a key to the start of its value. */
export function skipColon(keyEnd: number): number {
  const p = skipSpace(keyEnd);
  if (bytes[p] !== COLON) fail(p, "expected ':'");
  return skipSpace(p + 1);
}

export function skipKey(p: number): number {
  if (bytes[p] !== QUOTE) fail(p, 'expected a key in double quotes');
  return skipString(p);
}

function skipObject(open: number, depth: number): number {
  let p = skipSpace(open + 1);
  if (bytes[p] === CLOSE_BRACE) return p + 1;
  for (;;) {
    p = skipSpace(skipValue(skipColon(skipKey(p)), depth));
    if (bytes[p] === CLOSE_BRACE) return p + 1;
    if (bytes[p] !== COMMA) fail(p, "expected ',' or '}'");
    p = skipSpace(p + 1);
  }
}

function skipArray(open: number, depth: number): number {
  let p = skipSpace(open + 1);
  if (bytes[p] === CLOSE_BRACKET) return p + 1;
  for (;;) {
    p = skipSpace(skipValue(p, depth));
    if (bytes[p] === CLOSE_BRACKET) return p + 1;
    if (bytes[p] !== COMMA) fail(p, "expected ',' or ']'");
    p = skipSpace(p + 1);
  }
}

/** Skips a value that lies inside `depth` objects and arrays. */
export function skipValue(p: number, depth: number): number {
  const first = bytes[p]!;
  if (first === QUOTE) return skipString(p);
  if (isDigit(first) || first === MINUS) return skipNumber(p);
  if (first === OPEN_BRACE || first === OPEN_BRACKET) {
    if (depth >= MAX_DEPTH) fail(p, `values are nested more than ${MAX_DEPTH} deep`);
    return first === OPEN_BRACE ? skipObject(p, depth + 1) : skipArray(p, depth + 1);
  }
  if (first === LOWER_T && view.getInt32(p, true) === WORDS.TRUE) return p + 4;
  if (first === LOWER_N && view.getInt32(p, true) === WORDS.NULL) return p + 4;
  if (first === LOWER_F && view.getInt32(p + 1, true) === WORDS.ALSE) return p + 5;
  return fail(p, 'expected a value');
}

/** In checked JSON: from an opening bracket or a value's end to the next item, or to -1. */
export function nextItem(from: number): number {
  const mark = skipSpace(from);
  if (bytes[mark] === CLOSE_BRACE || bytes[mark] === CLOSE_BRACKET) return -1;
  const p = skipSpace(mark + 1);
  return bytes[p] === CLOSE_BRACE || bytes[p] === CLOSE_BRACKET ? -1 : p;
}
