import { LRUCache } from 'lru-cache';
import { hashSecret } from '../../base/secrets.js';
import type { Db, StoreDatabase, Tx } from '../database.js';
import { StoreError } from '../errors.js';
import type { Caller } from './caller.js';

/**
 * Knows one kind of credential. It returns an expired one too, and `undefined` for one that is
 * of another kind, unknown, revoked or suspended.
 */
export type CredentialSource = (
  db: Db,
  secretHash: string,
) => Caller | undefined | Promise<Caller | undefined>;

/** Counts a caller as one, plus one for each repository or account that it has rights on. */
const CACHE_SIZE = 50_000;

export function firstOf(sources: readonly CredentialSource[]): CredentialSource {
  return async (db, secretHash) => {
    for (const source of sources) {
      const caller = await source(db, secretHash);
      if (caller) return caller;
    }
    return undefined;
  };
}

function requireLive(caller: Caller | undefined): Caller {
  if (!caller) throw new StoreError('credential_invalid');
  if (caller.expiresAt > Date.now()) return caller;
  const isSignIn = caller.credential === 'session' && !caller.link;
  throw new StoreError(isSignIn ? 'session_expired' : 'token_expired');
}

export class Authenticator {
  readonly #cache = new LRUCache<string, Caller>({
    maxSize: CACHE_SIZE,
    sizeCalculation: (caller) => 1 + caller.rights.size + (caller.mandates?.size ?? 0),
  });
  #generation = 0;

  constructor(
    private readonly database: StoreDatabase,
    private readonly source: CredentialSource,
    private readonly onUse: (caller: Caller) => void,
  ) {}

  /** A link travels in an address and nothing else may, so neither stands in for the other. */
  async authenticate(secret: string, form: 'bearer' | 'link' = 'bearer'): Promise<Caller> {
    const secretHash = hashSecret(secret);
    const known = this.#cache.get(secretHash) ?? (await this.#load(secretHash));
    const fits = (known?.link !== undefined) === (form === 'link');
    const caller = requireLive(fits ? known : undefined);
    this.onUse(caller);
    return caller;
  }

  /** The same credential as `db` has it now, for work that began some time ago. */
  async refresh(db: Db, { secretHash }: Pick<Caller, 'secretHash'>): Promise<Caller> {
    return requireLive(await this.source(db, secretHash));
  }

  /** Every write that could alter an existing `Caller` must call this. */
  forgetOnCommit(tx: Tx): void {
    tx.afterCommit(() => {
      this.#generation++;
      this.#cache.clear();
    });
  }

  async #load(secretHash: string): Promise<Caller | undefined> {
    const generation = this.#generation;
    const caller = await this.source(this.database.read, secretHash);
    // What was read while a change committed may already be out of date.
    if (caller && generation === this.#generation) this.#cache.set(secretHash, caller);
    return caller;
  }
}
