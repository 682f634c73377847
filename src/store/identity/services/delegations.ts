// A delegation lets one key, the operator, administer another account up to a ceiling.
import type { Selectable } from 'kysely';
import type { Delegation } from '../../../contracts/store/service-accounts.js';
import type { Db, Tx } from '../../database.js';
import { found, StoreError } from '../../errors.js';
import { pageOfList } from '../../http/paging.js';
import type { Paged } from '../../http/paging.js';
import type { Mandate } from '../caller.js';
import type { Change } from '../change.js';
import { getAccount } from './accounts.js';
import { recordServiceEvent } from './audit.js';
import { getKey, requireActive } from './keys.js';
import type { ServiceTables } from './schema.js';
import type { KeyRow } from './source.js';

/** Counts those that are enabled. */
const MAX_PER_KEY = 64;

interface Pair {
  keyId: string;
  targetAccountId: string;
}

function toDelegation(row: Selectable<ServiceTables['delegations']>): Delegation {
  const { enabled, actions, ceiling } = row;
  return {
    ...row,
    enabled: enabled === 1,
    actions: JSON.parse(actions),
    ceiling: JSON.parse(ceiling),
  };
}

async function delegationsOf(db: Db, keyId: string): Promise<Delegation[]> {
  const rows = await db.selectFrom('delegations').selectAll().where('keyId', '=', keyId).execute();
  return rows.map(toDelegation);
}

export async function listDelegations(
  db: Db,
  keyId: string,
  query: { after?: string; limit?: number },
): Promise<Paged<Delegation>> {
  await getKey(db, keyId);
  const all = await delegationsOf(db, keyId);
  return pageOfList(all, query, ['delegations', keyId], ({ targetAccountId }) => targetAccountId);
}

/** Delegations never form a chain, through which an operator could widen its own rights. */
async function requireNoChain(tx: Tx, operator: KeyRow, targetAccountId: string): Promise<void> {
  if (operator.issuerKeyId) {
    const message = 'A key that was issued under a delegation cannot hold one.';
    throw new StoreError('state_conflict', { message });
  }
  const link = await tx
    .selectFrom('delegations')
    .innerJoin('serviceKeys', 'serviceKeys.id', 'delegations.keyId')
    .select('keyId')
    .where((row) => row.and({ enabled: 1, state: 'active' }))
    .where('expiresAt', '>', Date.now())
    .where((row) => row.or({ targetAccountId: operator.accountId, accountId: targetAccountId }))
    .limit(1)
    .executeTakeFirst();
  if (link || operator.accountId === targetAccountId) {
    const message = 'No account may be both the operator and the target of delegations.';
    throw new StoreError('state_conflict', { message });
  }
}

/** Without a mandate, the delegation is disabled. Its row stays, so its revision never repeats. */
async function save(
  change: Change,
  pair: Pair,
  revision: number,
  mandate?: Mandate,
): Promise<Delegation> {
  const { tx } = change;
  const values = {
    enabled: mandate ? 1 : 0,
    revision,
    actions: JSON.stringify(mandate?.actions ?? []),
    ceiling: JSON.stringify(mandate?.ceiling ?? []),
  } as const;
  await tx
    .insertInto('delegations')
    .values({ ...pair, ...values })
    .onConflict((conflict) => conflict.columns(['keyId', 'targetAccountId']).doUpdateSet(values))
    .execute();
  const action = mandate ? 'delegation.set' : 'delegation.remove';
  await recordServiceEvent(change, action, await getAccount(tx, pair.targetAccountId), pair.keyId);
  return toDelegation({ ...pair, ...values });
}

export async function setDelegation(
  change: Change,
  pair: Pair,
  { expectedRevision, ...mandate }: Mandate & { expectedRevision: number },
): Promise<Delegation> {
  const { tx } = change;
  const operator = await getKey(tx, pair.keyId);
  const target = await getAccount(tx, pair.targetAccountId);
  const all = await delegationsOf(tx, operator.id);
  const current = all.find(({ targetAccountId }) => targetAccountId === target.id);
  if ((current?.revision ?? 0) !== expectedRevision) throw new StoreError('revision_mismatch');
  requireActive(operator);
  await requireNoChain(tx, operator, target.id);
  const others = all.filter((delegation) => delegation.enabled && delegation !== current);
  if (others.length >= MAX_PER_KEY) throw new StoreError('delegation_limit');
  return save(change, pair, expectedRevision + 1, mandate);
}

export async function removeDelegation(
  change: Change,
  pair: Pair,
  expectedRevision: number,
): Promise<Delegation> {
  const all = await delegationsOf(change.tx, pair.keyId);
  const current = found(
    all.find(({ targetAccountId }) => targetAccountId === pair.targetAccountId),
  );
  if (current.revision !== expectedRevision) throw new StoreError('revision_mismatch');
  return save(change, pair, expectedRevision + 1);
}
