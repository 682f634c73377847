// How many of each thing an installation holds, and how long a credential lives.
import type { Failure } from '../../contracts/store/errors.js';
import type { Tx } from '../database.js';
import { invalidField, StoreError } from '../errors.js';

export const DAY_MS = 24 * 60 * 60 * 1000;
const USUAL_LIFETIME_MS = 90 * DAY_MS;
const MAX_LIFETIME_MS = 365 * DAY_MS;

const CAPS = {
  users: [1000, 'account_limit'],
  groups: [100, 'group_limit'],
  memberships: [10_000, 'membership_limit'],
  grants: [10_000, 'grant_limit'],
  serviceAccounts: [1000, 'account_limit'],
} satisfies Record<string, [number, Failure]>;

/** Call it after the insert, so that repeating a request at the cap still succeeds. */
export async function enforceCap(tx: Tx, table: keyof typeof CAPS, keepFree = 0): Promise<void> {
  const [cap, failure] = CAPS[table];
  const { count } = await tx
    .selectFrom(table)
    .select((row) => row.fn.countAll<number>().as('count'))
    .executeTakeFirstOrThrow();
  if (count > cap - keepFree) throw new StoreError(failure);
}

/** When a token or key that is made now expires. */
export function expiryOf(requested: string | undefined, now: number, latest = Infinity): number {
  if (requested === undefined) return Math.min(now + USUAL_LIFETIME_MS, latest);
  const expiresAt = Date.parse(requested);
  if (expiresAt > now && expiresAt <= Math.min(now + MAX_LIFETIME_MS, latest)) return expiresAt;
  throw invalidField('/expiresAt', 'range');
}
