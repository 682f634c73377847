/**
 * What kernels call for texts, each of which is a span of UTF-8 in the heap. A function that gives
 * a text returns its start and leaves its end in `TEXT_END`; -1 leaves the record to DuckDB.
 */
import {
  bytesEqual,
  commitText,
  copyBytes,
  heap,
  readString,
  reserveText,
  TEXT_END,
} from '../../../batch/heap.js';
import { CHARACTERS } from '../../../codecs/json/characters.js';
import { unescapeText } from '../../../codecs/json/read-value.js';
import { findSpecial, nextItem, skipValue } from '../../../codecs/json/scan.js';

const { bytes, buffer, registers } = heap;
const { SPACE, QUOTE } = CHARACTERS;
const PERCENT = 0x25;
const UNDERSCORE = 0x5f;
/** Longer counts and positions are left to DuckDB, which has limits of its own for them. */
const LARGEST_COUNT = 2e9;

export const NO_PART = -2;

function span(start: number, end: number): number {
  registers[TEXT_END] = end;
  return start;
}

function isFollower(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}

function skipCharacters(start: number, end: number, count: number): number {
  let p = start;
  for (let left = count; left > 0 && p < end; left--) {
    do p++;
    while (p < end && isFollower(bytes[p]!));
  }
  return p;
}

export function emptyText(): number {
  const start = reserveText(0);
  return commitText(start, start);
}

export function isAscii(start: number, end: number): boolean {
  for (let p = start; p < end; p++) if (bytes[p]! >= 0x80) return false;
  return true;
}

export function compareTexts(start: number, end: number, other: number, otherEnd: number): number {
  const shared = Math.min(end - start, otherEnd - other);
  for (let offset = 0; offset < shared; offset++) {
    const difference = bytes[start + offset]! - bytes[other + offset]!;
    if (difference !== 0) return difference;
  }
  return end - start - (otherEnd - other);
}

export function joinTexts(start: number, end: number, other: number, otherEnd: number): number {
  const result = reserveText(end - start + otherEnd - other);
  // The newest text can simply grow.
  if (result === end) return commitText(start, copyBytes(end, other, otherEnd));
  return commitText(result, copyBytes(copyBytes(result, start, end), other, otherEnd));
}

export function countCharacters(start: number, end: number): number {
  let count = 0;
  for (let p = start; p < end; p++) if (!isFollower(bytes[p]!)) count++;
  return count;
}

/** Letters whose case JavaScript and DuckDB are tested to change alike, and scripts without case. */
export const SIMPLE_CASE =
  /^[\0-\xde\xe0-\u012f\u0131-\u0148\u014a-\u017f\u0400-\u052f\u0590-\u109f\u2000-\u20ff\u3000-\u9fff\uac00-\ud7a3\u{1f300}-\u{1faff}]*$/u;

export function changeCase(start: number, end: number, toUpper: boolean): number {
  const result = reserveText(end - start);
  const first = toUpper ? 0x61 : 0x41;
  for (let p = start; p < end; p++) {
    const byte = bytes[p]!;
    if (byte >= 0x80) return changeUnicodeCase(readString(start, end), toUpper);
    bytes[result + p - start] = (byte - first) >>> 0 < 26 ? byte ^ 0x20 : byte;
  }
  return commitText(result, result + end - start);
}

function changeUnicodeCase(text: string, toUpper: boolean): number {
  if (!SIMPLE_CASE.test(text)) return -1;
  const changed = toUpper ? text.toUpperCase() : text.toLowerCase();
  const result = reserveText(Buffer.byteLength(changed));
  return commitText(result, result + buffer.write(changed, result));
}

/** Where the part first lies in the text, or -1. */
export function findText(start: number, end: number, part: number, partEnd: number): number {
  const size = partEnd - part;
  if (size === 0) return start;
  const first = bytes[part];
  for (let p = start; p + size <= end; p++) {
    if (bytes[p] === first && bytesEqual(p, p + size, part, partEnd)) return p;
  }
  return -1;
}

export function positionOf(start: number, end: number, part: number, partEnd: number): number {
  const found = findText(start, end, part, partEnd);
  return found < 0 ? 0 : countCharacters(start, found) + 1;
}

function lowerAscii(byte: number): number {
  return (byte - 0x41) >>> 0 < 26 ? byte | 0x20 : byte;
}

/** On a mismatch, the latest `%` takes one more character. */
export function matchesLike(
  start: number,
  end: number,
  pattern: number,
  patternEnd: number,
  ignoresCase: boolean,
): boolean {
  let p = start;
  let q = pattern;
  let retryText = 0;
  let retryPattern = -1;
  while (p < end) {
    const wanted = q < patternEnd ? bytes[q]! : -1;
    if (wanted === PERCENT) {
      retryPattern = ++q;
      retryText = p;
    } else if (wanted === UNDERSCORE) {
      p = skipCharacters(p, end, 1);
      q++;
    } else if (
      wanted === bytes[p] ||
      (ignoresCase && lowerAscii(wanted) === lowerAscii(bytes[p]!))
    ) {
      p++;
      q++;
    } else {
      if (retryPattern < 0) return false;
      p = retryText = skipCharacters(retryText, end, 1);
      q = retryPattern;
    }
  }
  while (q < patternEnd && bytes[q] === PERCENT) q++;
  return q === patternEnd;
}

export function substring(start: number, end: number, from: number, count: number): number {
  if (from < 1 || from > LARGEST_COUNT || count < 0 || count > LARGEST_COUNT) return -1;
  const first = skipCharacters(start, end, from - 1);
  return span(first, count >= end - first ? end : skipCharacters(first, end, count));
}

export function lastCharacters(start: number, end: number, count: number): number {
  if (count < 0 || count > LARGEST_COUNT) return -1;
  return span(skipCharacters(start, end, countCharacters(start, end) - count), end);
}

/** Whether a byte can belong to a space beyond ASCII, all of which DuckDB trims too. */
function mayStartWideSpace(byte: number): boolean {
  return byte === 0xc2 || (byte >= 0xe1 && byte <= 0xe3);
}

export function trimSpaces(from: number, to: number, atStart: boolean, atEnd: boolean): number {
  let start = from;
  let end = to;
  if (atStart) while (start < end && bytes[start] === SPACE) start++;
  if (atEnd) while (start < end && bytes[end - 1] === SPACE) end--;
  let last = end - 1;
  while (last > start && isFollower(bytes[last]!)) last--;
  const isInDoubt =
    start < end && (mayStartWideSpace(bytes[start]!) || mayStartWideSpace(bytes[last]!));
  return isInDoubt ? -1 : span(start, end);
}

export function trimCharacters(
  from: number,
  to: number,
  set: number,
  setEnd: number,
  atStart: boolean,
  atEnd: boolean,
): number {
  if (!isAscii(set, setEnd)) return -1;
  let start = from;
  let end = to;
  if (atStart) while (start < end && findText(set, setEnd, start, start + 1) >= 0) start++;
  if (atEnd) while (start < end && findText(set, setEnd, end - 1, end) >= 0) end--;
  return span(start, end);
}

export function replaceAll(
  start: number,
  end: number,
  old: number,
  oldEnd: number,
  fresh: number,
  freshEnd: number,
): number {
  let found = old === oldEnd ? -1 : findText(start, end, old, oldEnd);
  if (found < 0) return span(start, end);
  const result = emptyText();
  let p = start;
  for (; found >= 0; found = findText(p, end, old, oldEnd)) {
    joinTexts(result, registers[TEXT_END]!, p, found);
    joinTexts(result, registers[TEXT_END]!, fresh, freshEnd);
    p = found + oldEnd - old;
  }
  return joinTexts(result, registers[TEXT_END]!, p, end);
}

/** Part `n`, from 1. Past the last part it gives `NO_PART`. */
export function splitPart(
  start: number,
  end: number,
  mark: number,
  markEnd: number,
  n: number,
): number {
  if (n < 1 || mark === markEnd) return -1;
  let p = start;
  for (let part = 1; ; part++) {
    const found = findText(p, end, mark, markEnd);
    if (part === n) return span(p, found < 0 ? end : found);
    if (found < 0) return NO_PART;
    p = found + markEnd - mark;
  }
}

export function pad(
  start: number,
  end: number,
  width: number,
  fill: number,
  fillEnd: number,
  atStart: boolean,
): number {
  if (width < 0 || width > 4096 || fillEnd - fill !== 1) return -1;
  const missing = width - countCharacters(start, end);
  if (missing <= 0) return substring(start, end, 1, width);
  const result = reserveText(missing + end - start);
  const textEnd = copyBytes(atStart ? result + missing : result, start, end);
  const padding = atStart ? result : textEnd;
  bytes.fill(bytes[fill]!, padding, padding + missing);
  return commitText(result, result + missing + end - start);
}

/** `start` lies just inside the opening bracket of a JSON array. */
export function countItems(start: number): number {
  let count = 0;
  for (let item = nextItem(start - 1); item >= 0; item = nextItem(skipValue(item, 0))) count++;
  return count;
}

export function listHasText(start: number, _end: number, text: number, textEnd: number): boolean {
  for (let item = nextItem(start - 1); item >= 0;) {
    const itemEnd = skipValue(item, 0);
    if (bytes[item] === QUOTE) {
      const isPlain = findSpecial(item + 1) === itemEnd - 1;
      const value = isPlain ? span(item + 1, itemEnd - 1) : unescapeText(item + 1, itemEnd - 1);
      if (bytesEqual(value, registers[TEXT_END]!, text, textEnd)) return true;
    }
    item = nextItem(itemEnd);
  }
  return false;
}
