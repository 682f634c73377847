/** Fresh memory costs a page fault per 4 KiB and hastens garbage collection, so buffers are reused. */
import { BATCH_BYTES, KiB, LARGE_BATCH_BYTES } from './batch.js';

const SMALLEST_POOLED_REQUEST = 32 * KiB;
/** Room for a full batch and the record that ends it, unless that record is unusually large. */
const USUAL_BYTES = BATCH_BYTES + 128 * KiB;

const POOLS = [
  { size: USUAL_BYTES, most: 16, spare: [] as ArrayBuffer[] },
  { size: LARGE_BATCH_BYTES + USUAL_BYTES, most: 8, spare: [] as ArrayBuffer[] },
];

/** A buffer of `size` bytes with arbitrary content. */
export function takeBuffer(size: number): Buffer {
  const pool = size >= SMALLEST_POOLED_REQUEST && POOLS.find((candidate) => size <= candidate.size);
  if (!pool) return Buffer.allocUnsafe(size);
  return Buffer.from(pool.spare.pop() ?? Buffer.allocUnsafeSlow(pool.size).buffer, 0, size);
}

export function isPooled(bytes: Uint8Array): bytes is Uint8Array<ArrayBuffer> {
  return POOLS.some(({ size }) => bytes.buffer.byteLength === size);
}

/** Lets a buffer be used again. The caller must hold the last reference to it. */
export function releaseBuffer(bytes: Uint8Array): void {
  const { byteLength } = bytes.buffer;
  const pool = POOLS.find(({ size }) => byteLength === size);
  if (pool && pool.spare.length < pool.most) pool.spare.push(bytes.buffer as ArrayBuffer);
}
