import { LRUCache } from 'lru-cache';
import type { Logger } from '../../base/log.js';
import type { StoreDatabase, Tx } from '../database.js';

const INTERVAL_MS = 60_000;
/** No request waits for a note, so nothing else would keep a flood of them out of memory. */
const MAX_UNWRITTEN = 64;

/** Writes that a request causes but does not wait for, such as when a token was last used. */
export class Notes {
  readonly #takenAt = new LRUCache<string, number>({ max: 10_000 });
  #newest: Promise<unknown> = Promise.resolve();
  #unwritten = 0;

  constructor(
    private readonly database: StoreDatabase,
    private readonly log: Logger,
  ) {}

  /** Does nothing if the subject was noted in the last minute, or if too many notes are waiting. */
  take(subject: string, write: (tx: Tx) => Promise<unknown>): void {
    const now = performance.now();
    if (now - (this.#takenAt.get(subject) ?? -Infinity) < INTERVAL_MS) return;
    if (this.#unwritten >= MAX_UNWRITTEN) return;
    this.#takenAt.set(subject, now);
    this.#unwritten++;
    this.#newest = this.database
      .write(write)
      .catch((error: unknown) => this.log.error({ err: error, subject }, 'cannot record'))
      .finally(() => this.#unwritten--);
  }

  /** Resolves once every note taken so far can be read. */
  async written(): Promise<void> {
    await this.#newest;
  }
}
