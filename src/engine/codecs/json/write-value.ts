/** Each function writes a value's JSON text at `out` in the heap and returns where it ends. */
import { copyBytes, heap, writeAscii } from '../../batch/heap.js';
import { civilFromDays, floorDivide, MICROS_PER_DAY, MICROS_PER_SECOND } from './calendar.js';
import { CHARACTERS, WORDS } from './characters.js';
import { skipString } from './scan.js';
import { Kind, slots } from './slots.js';
import { writeDigits } from './write-number.js';

const { bytes, view } = heap;
const { kinds, starts, ends, numbers } = slots;
const { SPACE, QUOTE, MINUS, DOT, ZERO, COLON, BACKSLASH, LOWER_F } = CHARACTERS;

export function writeNull(out: number): number {
  view.setInt32(out, WORDS.NULL, true);
  return out + 4;
}

export function writeBoolean(out: number, value: boolean): number {
  if (value) {
    view.setInt32(out, WORDS.TRUE, true);
    return out + 4;
  }
  bytes[out] = LOWER_F;
  view.setInt32(out + 1, WORDS.ALSE, true);
  return out + 5;
}

const ESCAPES = Array.from({ length: BACKSLASH + 1 }, (_, byte) =>
  JSON.stringify(String.fromCharCode(byte)).slice(1, -1),
);

/** A span of UTF-8 text as a JSON string. */
export function writeText(from: number, start: number, end: number): number {
  let out = from;
  bytes[out++] = QUOTE;
  for (let p = start; p < end; p++) {
    const byte = bytes[p]!;
    if (byte < SPACE || byte === QUOTE || byte === BACKSLASH) out = writeAscii(out, ESCAPES[byte]!);
    else bytes[out++] = byte;
  }
  bytes[out] = QUOTE;
  return out + 1;
}

/** `YYYY-MM-DD`, without quotes. */
export function writeDate(out: number, days: number): number {
  const civil = civilFromDays(days);
  writeDigits(out, civil / 10_000, 4);
  bytes[out + 4] = MINUS;
  writeDigits(out + 5, ((civil / 100) | 0) % 100, 2);
  bytes[out + 7] = MINUS;
  return writeDigits(out + 8, civil % 100, 2);
}

/** Date, `separator` and time, without quotes. The fraction has only the digits that it needs. */
export function writeTimestamp(start: number, micros: number, separator: number): number {
  const days = floorDivide(micros, MICROS_PER_DAY);
  const sinceMidnight = micros - days * MICROS_PER_DAY;
  const seconds = floorDivide(sinceMidnight, MICROS_PER_SECOND) | 0;
  const out = writeDate(start, days);
  bytes[out] = separator;
  writeDigits(out + 1, seconds / 3600, 2);
  bytes[out + 3] = COLON;
  writeDigits(out + 4, ((seconds / 60) | 0) % 60, 2);
  bytes[out + 6] = COLON;
  writeDigits(out + 7, seconds % 60, 2);
  const fraction = sinceMidnight - seconds * MICROS_PER_SECOND;
  if (fraction === 0) return out + 9;
  bytes[out + 9] = DOT;
  let end = writeDigits(out + 10, fraction, 6);
  while (bytes[end - 1] === ZERO) end--;
  return end;
}

export function writeJsonDate(out: number, days: number): number {
  bytes[out] = QUOTE;
  return writeAscii(writeDate(out + 1, days), '"');
}

/** ISO 8601. A timestamp with a time zone is in UTC. */
export function writeJsonTimestamp(out: number, micros: number, isZoned: boolean): number {
  bytes[out] = QUOTE;
  return writeAscii(writeTimestamp(out + 1, micros, 0x54), isZoned ? 'Z"' : '"');
}

/** Checked JSON without the white space between its tokens. */
export function copyCompact(from: number, start: number, end: number): number {
  let out = from;
  for (let p = start; p < end;) {
    const byte = bytes[p]!;
    if (byte === QUOTE) {
      const stringEnd = skipString(p);
      out = copyBytes(out, p, stringEnd);
      p = stringEnd;
    } else {
      if (byte > SPACE) bytes[out++] = byte;
      p++;
    }
  }
  return out;
}

/** A decoded field, as it was written. */
export function writeSlot(out: number, slot: number): number {
  const kind = kinds[slot]!;
  if (kind === Kind.ABSENT) return writeNull(out);
  if (kind >= Kind.OBJECT && numbers[slot] === 1) {
    return copyCompact(out, starts[slot]!, ends[slot]!);
  }
  return copyBytes(out, starts[slot]!, ends[slot]!);
}
