// Which of a block's positions have each term.
//
// A term's hash picks a page and an 18-bit key. A page is a series of runs in the order of their
// keys. A run is 32 bits of key and count, then that many 16-bit positions or, if that would be
// longer, a bitmap. Numbers are little-endian.

const PAGE_BITS = 9;
const POSITION_BITS = 14;
const POSITION_MASK = 2 ** POSITION_BITS - 1;
const HEADER_BYTES = 4;

export const PAGE_COUNT = 2 ** PAGE_BITS;
export const MAX_POSITIONS = POSITION_MASK;

/** Similar terms have similar hashes, so their bits are mixed before they are split. */
function mix(term: number): number {
  return Math.imul(term ^ (term >>> 15), 0x85ebca6b);
}

export function pageOfTerm(term: number): number {
  return mix(term) >>> (32 - PAGE_BITS);
}

function keyOfTerm(term: number): number {
  return (mix(term) << PAGE_BITS) >>> POSITION_BITS;
}

export function hasBit(bitmap: Uint8Array, position: number): boolean {
  return (bitmap[position >> 3]! & (1 << (position & 7))) !== 0;
}

export function flipBit(bitmap: Uint8Array, position: number): void {
  bitmap[position >> 3]! ^= 1 << (position & 7);
}

export function bitmapOf(size: number, positions: Iterable<number>): Uint8Array {
  const bitmap = new Uint8Array(Math.ceil(size / 8));
  for (const position of positions) flipBit(bitmap, position);
  return bitmap;
}

/** Gathers one page of a block that is being built. */
export class PageWriter {
  /** Each is a key followed by a position. */
  #postings = new Uint32Array(64);
  #count = 0;

  add(term: number, position: number): void {
    const posting = ((keyOfTerm(term) << POSITION_BITS) | position) >>> 0;
    if (this.#count > 0 && this.#postings[this.#count - 1] === posting) return;
    if (this.#count === this.#postings.length) {
      const grown = new Uint32Array(this.#count * 2);
      grown.set(this.#postings);
      this.#postings = grown;
    }
    this.#postings[this.#count++] = posting;
  }

  /** `size` is how many positions the block has. */
  finish(size: number): Uint8Array {
    const postings = this.#postings.subarray(0, this.#count).sort();
    const page = Buffer.alloc(postings.length * (HEADER_BYTES + 2));
    let length = 0;
    for (let index = 0; index < postings.length;) {
      const key = postings[index]! >>> POSITION_BITS;
      const positions: number[] = [];
      for (; index < postings.length && postings[index]! >>> POSITION_BITS === key; index++) {
        if (postings[index] !== postings[index + 1])
          positions.push(postings[index]! & POSITION_MASK);
      }
      length = page.writeUInt32LE(((key << POSITION_BITS) | positions.length) >>> 0, length);
      if (positions.length * 2 > Math.ceil(size / 8)) {
        const bitmap = bitmapOf(size, positions);
        page.set(bitmap, length);
        length += bitmap.length;
      } else {
        for (const position of positions) length = page.writeUInt16LE(position, length);
      }
    }
    return new Uint8Array(page.subarray(0, length));
  }
}

/** The positions that have a term, as a bitmap of `bitmapBytes`. `page` must be the term's. */
export function positionsWith(
  term: number,
  page: Uint8Array,
  bitmapBytes: number,
): Uint8Array | undefined {
  const key = keyOfTerm(term);
  const view = new DataView(page.buffer, page.byteOffset, page.length);
  for (let offset = 0; offset < page.length;) {
    const header = view.getUint32(offset, true);
    const listBytes = (header & POSITION_MASK) * 2;
    const start = offset + HEADER_BYTES;
    offset = start + Math.min(listBytes, bitmapBytes);
    if (header >>> POSITION_BITS !== key) continue;
    if (listBytes > bitmapBytes) return page.subarray(start, offset);
    const bitmap = new Uint8Array(bitmapBytes);
    for (let at = start; at < offset; at += 2) flipBit(bitmap, view.getUint16(at, true));
    return bitmap;
  }
  return undefined;
}
