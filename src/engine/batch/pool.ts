import { BATCH_BYTES, KiB } from './batch.js';

/** Room for a full batch and the record that ends it, unless that record is unusually large. */
export const POOLED_BYTES = BATCH_BYTES + 128 * KiB;
const SMALLEST_POOLED_REQUEST = 32 * KiB;
const MOST_SPARE_BUFFERS = 16;

// Fresh memory costs a page fault per 4 KiB, which is a fifth of the work of decoding it.
const spare: ArrayBuffer[] = [];

/** A buffer of `size` bytes with arbitrary content. */
export function takeBuffer(size: number): Buffer {
  if (size < SMALLEST_POOLED_REQUEST || size > POOLED_BYTES) return Buffer.allocUnsafe(size);
  return Buffer.from(spare.pop() ?? Buffer.allocUnsafeSlow(POOLED_BYTES).buffer, 0, size);
}

export function isPooled(bytes: Uint8Array): bytes is Uint8Array<ArrayBuffer> {
  return bytes.buffer.byteLength === POOLED_BYTES;
}

/** Lets a buffer be used again. The caller must hold the last reference to it. */
export function releaseBuffer(bytes: Uint8Array): void {
  if (isPooled(bytes) && spare.length < MOST_SPARE_BUFFERS) spare.push(bytes.buffer);
}
