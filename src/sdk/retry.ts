import type { RetryClass } from '../contracts/store/declare.js';
import { ArkvoryHttpError, ArkvoryNetworkError } from './errors.js';

export interface RetryPolicy {
  retries: number;
  /** The first delay. Each later one doubles, up to a minute. */
  retryDelayMs: number;
  onRetry?: (error: Error, delayMs: number) => void;
}

const MAX_DELAY_MS = 60_000;
const TRANSIENT_STATUSES = new Set([408, 429, 502, 503, 504]);

/** The other classes need their caller to read the state and decide again. */
export function isRepeatable(retry: RetryClass): boolean {
  return retry === 'read' || retry === 'idempotent' || retry === 'idempotency-key';
}

function isTransient(error: unknown): error is ArkvoryHttpError | ArkvoryNetworkError {
  if (error instanceof ArkvoryHttpError) return TRANSIENT_STATUSES.has(error.status);
  return error instanceof ArkvoryNetworkError;
}

export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal?.addEventListener('abort', wake);
  });
}

/** Counts the failures of one operation. */
export class Backoff {
  #failures = 0;

  constructor(
    private readonly policy: RetryPolicy,
    private readonly signal?: AbortSignal,
  ) {}

  /** Waits until the next attempt is due, or throws `error` if there should be none. */
  async after(error: unknown): Promise<void> {
    this.signal?.throwIfAborted();
    if (!isTransient(error) || this.#failures >= this.policy.retries) throw error;
    const growing = this.policy.retryDelayMs * 2 ** this.#failures++;
    const jittered = Math.min(growing * (1 + Math.random() / 4), MAX_DELAY_MS);
    const asked = error instanceof ArkvoryHttpError ? (error.retryAfterSeconds ?? 0) * 1000 : 0;
    const delayMs = Math.max(jittered, asked);
    this.policy.onRetry?.(error, delayMs);
    await sleep(delayMs, this.signal);
    this.signal?.throwIfAborted();
  }

  /** Progress earns a long transfer its attempts back. */
  reset(): void {
    this.#failures = 0;
  }

  run<Result>(attempt: () => Promise<Result>): Promise<Result> {
    return this.reconcile(undefined, attempt, async () => undefined);
  }

  /** Like `run`, but after a failure the next attempt is told what the server holds by then. */
  async reconcile<State, Result>(
    initial: State,
    attempt: (state: State) => Promise<Result>,
    readState: () => Promise<State>,
  ): Promise<Result> {
    for (let state = initial; ; state = await readState()) {
      try {
        return await attempt(state);
      } catch (error) {
        await this.after(error);
      }
    }
  }
}
