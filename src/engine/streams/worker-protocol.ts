/** The messages between the main thread and a worker. Pooled buffers move; others are copied. */
import type { Batch } from '../batch/batch.js';
import { isPooled } from '../batch/pool.js';
import { asBuffer } from '../files/splitter.js';
import type { ChainPlan, Outcome } from './chain.js';

export type Request =
  | { kind: 'open'; chain: number; plan: ChainPlan }
  /** `spare` is a buffer for the result, so that the two threads' pools stay level. */
  | { kind: 'process'; chain: number; batch: Batch; spare: Uint8Array }
  | { kind: 'close'; chain: number }
  | { kind: 'exit' };

/** An outcome comes with the bytes of the batch that went in, which dead letters are cut from. */
export interface Processed extends Outcome {
  input: Buffer;
}

export type Reply = { result?: Processed } | { failure: string };

export function transferList(buffers: readonly Uint8Array[]): ArrayBuffer[] {
  return [...new Set(buffers.filter(isPooled).map(({ buffer }) => buffer))];
}

/** A Buffer arrives as a plain Uint8Array. */
export function revive(batch: Batch): Batch {
  return { ...batch, bytes: asBuffer(batch.bytes) };
}
