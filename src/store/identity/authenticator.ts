import { LRUCache } from 'lru-cache';
import { hashSecret } from '../../base/secrets.js';
import type { Db, StoreDatabase, Tx } from '../database.js';
import { StoreError } from '../errors.js';
import type { Caller } from './caller.js';

export interface Presented {
  readonly secret: string;
  readonly secretHash: string;
}

/**
 * Knows one kind of credential. It returns an expired one too, and `undefined` for one that is
 * of another kind, unknown, revoked or suspended.
 */
export type CredentialSource = (
  presented: Presented,
  db: Db,
) => Caller | undefined | Promise<Caller | undefined>;

/** Counts a caller as one, plus one for each repository that it has rights on. */
const CACHE_SIZE = 50_000;

export class Authenticator {
  readonly #cache = new LRUCache<string, Caller>({
    maxSize: CACHE_SIZE,
    sizeCalculation: (caller) => 1 + caller.rights.size,
  });
  #generation = 0;

  constructor(
    private readonly database: StoreDatabase,
    private readonly sources: readonly CredentialSource[],
  ) {}

  async authenticate(secret: string): Promise<Caller> {
    const secretHash = hashSecret(secret);
    const caller = this.#cache.get(secretHash) ?? (await this.#load({ secret, secretHash }));
    if (caller.expiresAt <= Date.now()) {
      throw new StoreError(caller.credential === 'session' ? 'session_expired' : 'token_expired');
    }
    return caller;
  }

  /** Use this in place of `database.write` for whatever could alter an existing `Caller`. */
  change<Result>(work: (tx: Tx) => Promise<Result>): Promise<Result> {
    return this.database.write((tx) => {
      tx.afterCommit(() => {
        this.#generation++;
        this.#cache.clear();
      });
      return work(tx);
    });
  }

  async #load(presented: Presented): Promise<Caller> {
    const generation = this.#generation;
    for (const source of this.sources) {
      const caller = await source(presented, this.database.read);
      if (!caller) continue;
      // What was read while a change committed may already be out of date.
      if (generation === this.#generation) this.#cache.set(presented.secretHash, caller);
      return caller;
    }
    throw new StoreError('credential_invalid');
  }
}
