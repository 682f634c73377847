import { createHash } from 'node:crypto';
import { StoreError } from '../errors.js';

export interface Digest {
  readonly sha256: string;
  readonly size: number;
}

export interface Segment {
  readonly id: string;
  readonly size: number;
}

/** Verified bytes that are not yet a blob: in memory if small, otherwise durable segments. */
export type Content = Digest & ({ bytes: Uint8Array } | { segments: readonly Segment[] });

/** What a sender has declared. A difference is an `integrity_mismatch`. */
export interface Expected {
  readonly sha256?: string;
  readonly size?: number;
  /** More than this is `body_too_large`. */
  readonly maxSize?: number;
}

/** Hashes and counts bytes as they pass, and stops at the first one too many. */
export class Verifier {
  readonly #hash = createHash('sha256');
  size = 0;

  constructor(private readonly expected: Expected) {}

  add(chunk: Uint8Array): Uint8Array {
    this.size += chunk.length;
    if (this.size > (this.expected.size ?? Infinity)) throw new StoreError('integrity_mismatch');
    if (this.size > (this.expected.maxSize ?? Infinity)) throw new StoreError('body_too_large');
    this.#hash.update(chunk);
    return chunk;
  }

  finish(): Digest {
    const actual = { sha256: this.#hash.digest('hex'), size: this.size };
    const { sha256 = actual.sha256, size = actual.size } = this.expected;
    if (sha256 !== actual.sha256 || size !== actual.size)
      throw new StoreError('integrity_mismatch');
    return actual;
  }
}
