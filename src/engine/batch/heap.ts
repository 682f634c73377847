/**
 * The working memory of this thread's decoders, kernels and encoders.
 *
 * Every string they handle is two offsets into this one buffer, whether it came from a record,
 * a literal or a function. Because the buffer never changes, V8 compiles its address and length
 * into the code. The operating system backs only the pages that are touched.
 *
 * All streams on a thread share it, so nothing in it survives an `await`.
 */
import { MAX_RECORD_BYTES, MiB } from './batch.js';

export const LITERALS_START = 0;
export const INPUT_START = 4 * MiB;
export const MAX_BATCH_BYTES = 2 * MAX_RECORD_BYTES;
const SCRATCH_START = INPUT_START + MAX_BATCH_BYTES + MiB;
export const OUTPUT_START = SCRATCH_START + 3 * MAX_RECORD_BYTES;
const HEAP_BYTES = OUTPUT_START + 2 * MAX_RECORD_BYTES;

const memory = new ArrayBuffer(HEAP_BYTES);

/** Modules copy these into constants of their own: V8 does not treat an import as constant. */
export const heap = {
  bytes: new Uint8Array(memory),
  view: new DataView(memory),
  buffer: Buffer.from(memory),
  registers: new Int32Array(4),
};

/** Register: the end of the text whose start a function has just returned. */
export const TEXT_END = 0;
/** Register: the first free byte of the scratch region. */
const SCRATCH_TOP = 1;
/** Register: counts white space between JSON tokens, to tell whether a value is compact. */
export const SPACES_SEEN = 2;

const { bytes, view, buffer, registers } = heap;

/** Frees the texts that the previous record's expressions made. */
export function resetScratch(): void {
  registers[SCRATCH_TOP] = SCRATCH_START;
}

/** Where a new text of at most `size` bytes may be written. `commitText` then keeps it. */
export function reserveText(size: number): number {
  const start = registers[SCRATCH_TOP]!;
  if (start + size + 8 > OUTPUT_START) throw new RangeError('The text is too large.');
  return start;
}

export function commitText(start: number, end: number): number {
  registers[SCRATCH_TOP] = end;
  registers[TEXT_END] = end;
  return start;
}

/** Copies a span to `out` and returns its new end. It may overwrite 3 bytes past that end. */
export function copyBytes(out: number, start: number, end: number): number {
  const size = end - start;
  if (size > 96) {
    bytes.copyWithin(out, start, end);
  } else {
    for (let offset = 0; offset < size; offset += 4) {
      view.setInt32(out + offset, view.getInt32(start + offset, true), true);
    }
  }
  return out + size;
}

/** Copies bytes from outside the heap to `out` and returns their new end. */
export function loadBytes(out: number, source: Uint8Array): number {
  if (source.length > 32) {
    bytes.set(source, out);
  } else {
    for (let index = 0; index < source.length; index++) bytes[out + index] = source[index]!;
  }
  return out + source.length;
}

/** A short text that is written again and again, a word at a time. */
export class Literal {
  private readonly size: number;
  private readonly words: Int32Array;

  constructor(text: string) {
    this.size = Buffer.byteLength(text);
    this.words = new Int32Array((this.size + 3) >> 2);
    Buffer.from(this.words.buffer).write(text);
  }

  /** Returns its end, and may overwrite 3 bytes past that. */
  write(out: number): number {
    const { words } = this;
    for (let index = 0; index < words.length; index++)
      view.setInt32(out + 4 * index, words[index]!, true);
    return out + this.size;
  }
}

export function writeAscii(out: number, text: string): number {
  for (let index = 0; index < text.length; index++) bytes[out + index] = text.charCodeAt(index);
  return out + text.length;
}

export function readString(start: number, end: number): string {
  return buffer.toString('utf8', start, end);
}

export function bytesEqual(start: number, end: number, other: number, otherEnd: number): boolean {
  const size = end - start;
  if (size !== otherEnd - other) return false;
  for (let offset = 0; offset < size; offset++) {
    if (bytes[start + offset] !== bytes[other + offset]) return false;
  }
  return true;
}

export function spanEquals(start: number, end: number, other: Uint8Array): boolean {
  if (end - start !== other.length) return false;
  for (let index = 0; index < other.length; index++) {
    if (bytes[start + index] !== other[index]) return false;
  }
  return true;
}

resetScratch();
