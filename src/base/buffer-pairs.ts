// Buffers for a stream that fills one while the other is in use. Fresh memory costs more than the
// read that fills it, so they are used again.

const LARGE_BYTES = 2 ** 20;
const SMALL_BYTES = 256 * 1024;
/** Large buffers make a few streams faster. Many streams are no faster with them, only bigger. */
const MAX_LARGE_PAIRS = 4;
const MAX_SPARE_PAIRS = 16;

export type BufferPair = readonly [Buffer, Buffer];

const spareLarge: BufferPair[] = [];
const spareSmall: BufferPair[] = [];
let largeInUse = 0;

/** V8 gives a resizable buffer pages of its own, and a direct write needs that alignment. */
function allocate(size: number): BufferPair {
  const memory = new ArrayBuffer(2 * size, { maxByteLength: 2 * size });
  return [Buffer.from(memory, 0, size), Buffer.from(memory, size, size)];
}

export function takePair(streamBytes = Infinity): BufferPair {
  if (streamBytes <= SMALL_BYTES || largeInUse >= MAX_LARGE_PAIRS) {
    return spareSmall.pop() ?? allocate(SMALL_BYTES);
  }
  largeInUse++;
  return spareLarge.pop() ?? allocate(LARGE_BYTES);
}

/** A stream that broke off is not `finished`: a file or a socket may still hold its buffers. */
export function returnPair(pair: BufferPair, finished: boolean): void {
  const isLarge = pair[0].length === LARGE_BYTES;
  if (isLarge) largeInUse--;
  const spare = isLarge ? spareLarge : spareSmall;
  if (finished && spare.length < MAX_SPARE_PAIRS) spare.push(pair);
}
