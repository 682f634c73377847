/** Each function writes a number's text at `out` in the heap and returns where it ends. */
import { heap, writeAscii } from '../../batch/heap.js';
import { CHARACTERS } from './characters.js';
import { POWERS_OF_TEN, productError } from './doubles.js';

const { bytes, view } = heap;
const { MINUS, DOT, ZERO } = CHARACTERS;
const powersOfTen = POWERS_OF_TEN;

const DIGIT_PAIRS = Uint16Array.from(
  { length: 100 },
  (_, pair) => (ZERO + Math.floor(pair / 10)) | ((ZERO + (pair % 10)) << 8),
);

/** Exactly `width` digits of a value below 2^31, with zeros in front. */
export function writeDigits(out: number, value: number, width: number): number {
  let rest = value | 0;
  let p = (out + width) | 0;
  while (p - out >= 2) {
    const upper = (rest / 100) | 0;
    p -= 2;
    view.setUint16(p, DIGIT_PAIRS[rest - upper * 100]!, true);
    rest = upper;
  }
  if (p > out) bytes[out] = ZERO + rest;
  return (out + width) | 0;
}

function digitCount(value: number): number {
  let count = 1;
  while (value >= powersOfTen[count]!) count++;
  return count;
}

/** Exactly `width` digits of a safe integer that is not negative. */
function writeLongDigits(out: number, value: number, width: number): number {
  if (width <= 9) return writeDigits(out, value, width);
  const upper = Math.floor(value / 1e8);
  return writeDigits(writeDigits(out, upper, width - 8), value - upper * 1e8, 8);
}

export function writeInteger(start: number, value: number): number {
  let out = start;
  if (value < 0) bytes[out++] = MINUS;
  const size = Math.abs(value);
  return writeLongDigits(out, size, digitCount(size));
}

/** `scaled / 10^scale` with all `scale` decimals. `scaled` is a safe integer, `scale` at most 22. */
export function writeDecimal(start: number, scaled: number, scale: number): number {
  if (scale === 0) return writeInteger(start, scaled);
  let out = start;
  if (scaled < 0) bytes[out++] = MINUS;
  const size = Math.abs(scaled);
  const unit = powersOfTen[scale]!;
  const whole = Math.floor(size / unit);
  out = writeLongDigits(out, whole, digitCount(whole));
  bytes[out] = DOT;
  return writeLongDigits(out + 1, size - whole * unit, scale);
}

/** The shortest text that reads back as `value`. A whole value keeps `.0`; infinity is null. */
export function writeDouble(start: number, value: number): number {
  const size = Math.abs(value);
  if (!(size >= 1e-5 && size < 1e15)) return writeRareDouble(start, value);
  let out = start;
  if (value < 0) bytes[out++] = MINUS;
  const thousandths = Math.floor(size * 1000 + 0.5);
  if (size < 1e12 && thousandths / 1000 === size) {
    return trimZeros(writeDecimal(out, thousandths, 3));
  }
  const end = writeLongDouble(out, size);
  return end < 0 ? writeRareDouble(start, value) : trimZeros(end);
}

function trimZeros(from: number): number {
  let end = from;
  while (bytes[end - 1] === ZERO && bytes[end - 2] !== DOT) end--;
  return end;
}

function writeRareDouble(out: number, value: number): number {
  if (!Number.isFinite(value)) return writeAscii(out, 'null');
  if (value === 0) return writeAscii(out, 1 / value < 0 ? '-0.0' : '0.0');
  const text = String(value);
  return writeAscii(out, /[.e]/.test(text) ? text : `${text}.0`);
}

const doubleBits = new DataView(new ArrayBuffer(8));
/** Distances closer than this are treated as ties, which the runtime settles. */
const DOUBT = 1e-6;

/**
 * Scales `size` exactly to 17 digits before the point, then takes the nearest multiple of 100,
 * 10 or 1 that still lies nearer to it than to any other double. Returns -1 when in doubt.
 */
function writeLongDouble(start: number, size: number): number {
  doubleBits.setFloat64(0, size);
  const highBits = doubleBits.getInt32(0);
  // The neighbours of a power of two are not equally far away.
  if ((highBits & 0xfffff) === 0 && doubleBits.getInt32(4) === 0) return -1;
  doubleBits.setInt32(0, (highBits & 0x7ff00000) - (53 << 20));
  doubleBits.setInt32(4, 0);

  let decimals = 16 - Math.floor(((highBits >> 20) - 1023) * Math.LN2 * Math.LOG10E);
  if (size * powersOfTen[decimals]! >= 1e17) decimals--;
  const scale = powersOfTen[decimals]!;
  const scaled = size * scale;
  const reach = doubleBits.getFloat64(0) * scale;
  let upper = Math.floor(scaled / 1e8);
  const exactLower = scaled - upper * 1e8 + productError(size, scale, scaled);

  let lower = 0;
  for (let step = 100; step >= 1; step /= 10) {
    lower = Math.floor(exactLower / step + 0.5) * step;
    const distance = Math.abs(lower - exactLower);
    if (Math.abs(distance - reach) < DOUBT) return -1;
    if (distance > reach) continue;
    if (step / 2 - distance < DOUBT) return -1;
    break;
  }
  const carry = Math.floor(lower / 1e8);
  upper += carry;
  lower -= carry * 1e8;
  if (upper < 1e8 || upper >= 1e9) return -1;
  return placePoint(start, upper, lower, 17 - decimals);
}

/** Writes 9 and then 8 digits, of which `wholeDigits` stand before the point. */
function placePoint(start: number, upper: number, lower: number, wholeDigits: number): number {
  const first = wholeDigits > 0 ? start + 1 : start + 2 - wholeDigits;
  const end = writeDigits(writeDigits(first, upper, 9), lower, 8);
  if (wholeDigits > 0) {
    for (let p = start; p < start + wholeDigits; p++) bytes[p] = bytes[p + 1]!;
  } else {
    for (let p = start; p < first; p++) bytes[p] = ZERO;
  }
  bytes[start + Math.max(wholeDigits, 1)] = DOT;
  return end;
}
