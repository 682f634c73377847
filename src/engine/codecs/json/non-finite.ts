/**
 * JSON has no NaN or infinity, yet typed rows must carry them from a Parquet file to a query or
 * to another Parquet file. They travel as strings that SQL casts back. The needless escape in
 * each tells it from a real string, so that a byte output can write null in its place.
 */
import type { Batch } from '../../batch/batch.js';

export function nonFiniteStandIn(value: number): string {
  if (Number.isNaN(value)) return String.raw`"\u004eaN"`;
  return value > 0 ? String.raw`"\u0049nfinity"` : String.raw`"-\u0049nfinity"`;
}

const STAND_INS = /(?<!\\)"(?:\\u004eaN|-?\\u0049nfinity)"/g;

export function withNullForNonFinite(batch: Batch): Batch {
  if (!batch.hasNonFinite) return batch;
  const text = batch.bytes.toString('latin1').replace(STAND_INS, 'null');
  return { ...batch, bytes: Buffer.from(text, 'latin1'), hasNonFinite: false };
}
