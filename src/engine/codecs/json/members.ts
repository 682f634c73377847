/** Copies checked JSON objects with some of their members left out. */
import { copyBytes, heap } from '../../batch/heap.js';
import { CHARACTERS } from './characters.js';
import { nextItem, skipColon, skipString, skipValue } from './scan.js';
import { RECORD_SLOT, slots } from './slots.js';
import { copyCompact, writeSlot } from './write-value.js';

const { bytes } = heap;
const { starts, ends, numbers } = slots;
const { COMMA, COLON, OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET, LOWER_N } = CHARACTERS;

/** Decides on the key at a span, quotes included. */
export type KeyTest = (key: number, keyEnd: number) => boolean;

/** Writes every member of the current record, each followed by a comma. */
export function writeAllMembers(out: number): number {
  const start = starts[RECORD_SLOT]! + 1;
  const end = ends[RECORD_SLOT]! - 1;
  const isSpaced = numbers[RECORD_SLOT] === 1;
  const written = isSpaced ? copyCompact(out, start, end) : copyBytes(out, start, end);
  if (written === out) return out;
  bytes[written] = COMMA;
  return written + 1;
}

/** Writes the kept members of the object at `open`, each followed by a comma. */
export function writeMembers(
  from: number,
  open: number,
  keeps: KeyTest,
  omitsNulls = false,
): number {
  let out = from;
  for (let key = nextItem(open); key >= 0;) {
    const keyEnd = skipString(key);
    const value = skipColon(keyEnd);
    const valueEnd = skipValue(value, 0);
    if (keeps(key, keyEnd) && !(omitsNulls && bytes[value] === LOWER_N)) {
      out = copyBytes(out, key, keyEnd);
      bytes[out++] = COLON;
      out = omitsNulls
        ? writeWithoutNulls(out, value, valueEnd)
        : copyCompact(out, value, valueEnd);
      bytes[out++] = COMMA;
    }
    key = nextItem(valueEnd);
  }
  return out;
}

/** Ends an object or array whose items were each followed by a comma. */
export function closeWith(out: number, bracket: number): number {
  const end = bytes[out - 1] === COMMA ? out - 1 : out;
  bytes[end] = bracket;
  return end + 1;
}

const keepsAll: KeyTest = () => true;

function writeWithoutNulls(from: number, start: number, end: number): number {
  const first = bytes[start]!;
  if (first !== OPEN_BRACE && first !== OPEN_BRACKET) return copyBytes(from, start, end);
  bytes[from] = first;
  let out = from + 1;
  if (first === OPEN_BRACE) return closeWith(writeMembers(out, start, keepsAll, true), CLOSE_BRACE);
  for (let item = nextItem(start); item >= 0;) {
    const itemEnd = skipValue(item, 0);
    out = writeWithoutNulls(out, item, itemEnd);
    bytes[out++] = COMMA;
    item = nextItem(itemEnd);
  }
  return closeWith(out, CLOSE_BRACKET);
}

/** Writes the current record compactly, with only the members that are kept. */
export function writeRecord(out: number, keeps: KeyTest | undefined, omitsNulls: boolean): number {
  if (!keeps && !omitsNulls) return writeSlot(out, RECORD_SLOT);
  bytes[out] = OPEN_BRACE;
  const end = writeMembers(out + 1, starts[RECORD_SLOT]!, keeps ?? keepsAll, omitsNulls);
  return closeWith(end, CLOSE_BRACE);
}
