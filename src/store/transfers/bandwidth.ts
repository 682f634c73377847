import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { ByteStream } from '../../contracts/operation.js';
import type { TransferStatus } from '../../contracts/store/health.js';

/** After a pause, as much may pass at once as the rate allows in this time. */
const BURST_MS = 100;
/** More than there can be requests at once. */
const MAX_PRINCIPALS = 5000;

function burstOf(bytesPerSecond: number): number {
  return Math.ceil((bytesPerSecond * BURST_MS) / 1000);
}

/** A token bucket, kept as the time at which all that has passed is paid for. */
class Bucket {
  #paidAt = -Infinity;

  constructor(private readonly bytesPerSecond: number) {}

  /** Returns how long the bytes must wait. */
  take(bytes: number): number {
    if (this.bytesPerSecond === 0) return 0;
    const now = performance.now();
    this.#paidAt = Math.max(this.#paidAt, now - BURST_MS) + (bytes * 1000) / this.bytesPerSecond;
    return this.#paidAt - now;
  }
}

/** Holds one direction to a rate in all and a rate for each caller. A rate of 0 is no limit. */
export class Bandwidth {
  readonly limited: boolean;
  readonly #shared: Bucket;
  readonly #own: LRUCache<string, Bucket>;
  readonly #sliceBytes: number;
  #waiting = 0;
  #grantedBytes = 0;

  constructor(
    private readonly bytesPerSecond: number,
    private readonly perPrincipalBytesPerSecond: number,
  ) {
    const rates = [bytesPerSecond, perPrincipalBytesPerSecond].filter((rate) => rate > 0);
    this.limited = rates.length > 0;
    this.#sliceBytes = Math.min(...rates.map(burstOf));
    this.#shared = new Bucket(bytesPerSecond);
    this.#own = new LRUCache({
      max: MAX_PRINCIPALS,
      memoMethod: () => new Bucket(perPrincipalBytesPerSecond),
    });
  }

  get status(): TransferStatus['bandwidth'] {
    const { bytesPerSecond, perPrincipalBytesPerSecond } = this;
    return {
      bytesPerSecond,
      perPrincipalBytesPerSecond,
      burstBytes: burstOf(bytesPerSecond),
      perPrincipalBurstBytes: burstOf(perPrincipalBytesPerSecond),
      waiting: this.#waiting,
      grantedBytes: String(this.#grantedBytes),
    };
  }

  /** For bytes that passed without `pace`, as they may when nothing is limited. */
  count(bytes: number): void {
    this.#grantedBytes += bytes;
  }

  async *pace(
    principal: string,
    chunks: ByteStream | Iterable<Uint8Array>,
    signal: AbortSignal,
  ): ByteStream {
    for await (const chunk of chunks) {
      for (let start = 0; start < chunk.length; start += this.#sliceBytes) {
        const slice = chunk.subarray(start, start + this.#sliceBytes);
        // The caller's own limit first, so that it books no shared time that it cannot use.
        await this.#wait(this.#own.memo(principal).take(slice.length), signal);
        await this.#wait(this.#shared.take(slice.length), signal);
        this.count(slice.length);
        yield slice;
      }
    }
  }

  async #wait(ms: number, signal: AbortSignal): Promise<void> {
    if (ms <= 0) return;
    this.#waiting++;
    try {
      await sleep(ms, undefined, { signal });
    } catch {
      throw signal.reason;
    } finally {
      this.#waiting--;
    }
  }
}
