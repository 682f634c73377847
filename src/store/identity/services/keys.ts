// The life of a service key: issued as pending, activated by its holder, rotated, revoked.
import { hash, randomUUID } from 'node:crypto';
import { hashSecret, randomSecret } from '../../../base/secrets.js';
import type { Binding, DelegatedAction } from '../../../contracts/store/access.js';
import type { ServiceKey } from '../../../contracts/store/service-accounts.js';
import { timestamp } from '../../database.js';
import type { Db, Tx } from '../../database.js';
import { found, StoreError } from '../../errors.js';
import { pageOf } from '../../http/paging.js';
import type { Paged } from '../../http/paging.js';
import { authorizeOnAccount } from '../authorizer.js';
import type { Caller } from '../caller.js';
import type { Change } from '../change.js';
import { DAY_MS, expiryOf } from '../limits.js';
import { firstExcess, rightsOfBindings, toBindings } from '../rights.js';
import { getAccount, requireWithinCeiling } from './accounts.js';
import { recordServiceEvent } from './audit.js';
import { endOf, serviceKeySource } from './source.js';
import type { KeyRow } from './source.js';

const ACTIVATION_MS = 15 * 60 * 1000;
/** How long a key goes on working once its successor is active. */
const OVERLAP_MS = DAY_MS;
const MAX_LIVE = { pending: 2, active: 3 };

interface KeyRequest {
  name: string;
  bindings: Binding[];
  expiresAt?: string;
  idempotencyKey: string;
}

/** A repeated request has no secret. */
export interface Issued {
  key: ServiceKey;
  secret?: string;
}

export function toKey(row: KeyRow): ServiceKey {
  return {
    id: row.id,
    accountId: row.accountId,
    name: row.name,
    state: row.state,
    bindings: JSON.parse(row.bindings),
    createdAt: timestamp(row.createdAt),
    expiresAt: timestamp(row.expiresAt),
    activationExpiresAt: timestamp(row.activationExpiresAt),
    rotatedFrom: row.rotatedFrom,
  };
}

export async function getKey(db: Db, id: string): Promise<KeyRow> {
  const query = db.selectFrom('serviceKeys').selectAll().where('id', '=', id);
  return found(await query.executeTakeFirst());
}

export async function getKeyAs(
  db: Db,
  caller: Caller,
  action: DelegatedAction,
  id: string,
): Promise<KeyRow> {
  const key = await getKey(db, id);
  authorizeOnAccount(caller, key.accountId, action);
  return key;
}

export async function listKeys(
  db: Db,
  accountId: string,
  { after = '', limit }: { after?: string; limit: number },
): Promise<Paged<ServiceKey>> {
  await getAccount(db, accountId);
  const rows = await db
    .selectFrom('serviceKeys')
    .selectAll()
    .where('accountId', '=', accountId)
    .where('id', '>', after)
    .orderBy('id')
    .limit(limit + 1)
    .execute();
  return pageOf(rows.map(toKey), limit, ({ id }) => id);
}

export function requireActive(key: KeyRow): void {
  if (key.state === 'active' && key.expiresAt > Date.now()) return;
  throw new StoreError('state_conflict', { message: 'The key is pending, revoked or expired.' });
}

async function requireRoom(tx: Tx, accountId: string, state: keyof typeof MAX_LIVE): Promise<void> {
  const now = Date.now();
  const keys = await tx
    .selectFrom('serviceKeys')
    .selectAll()
    .where((key) => key.and({ accountId, state }))
    .where('expiresAt', '>', now)
    .execute();
  if (keys.filter((key) => endOf(key) > now).length < MAX_LIVE[state]) return;
  const message = `The account has ${MAX_LIVE[state]} ${state} keys. Revoke one first.`;
  throw new StoreError('key_limit', { message });
}

function requireWithin(bindings: Binding[], limit: Binding[], message: string): void {
  const index = firstExcess(bindings, limit);
  if (index < 0) return;
  const details = [{ field: `/bindings/${index}`, problem: 'invalid' as const }];
  throw new StoreError('validation', { message, details });
}

function digest(...parts: unknown[]): string {
  return hash('sha256', JSON.stringify(parts));
}

/** With a `predecessor`, this is a rotation. */
export async function issueKey(
  change: Change,
  accountId: string,
  { name, bindings, expiresAt, idempotencyKey }: KeyRequest,
  predecessor?: KeyRow,
): Promise<Issued> {
  const { tx, caller } = change;
  const account = await getAccount(tx, accountId);
  const requestKey = digest(caller.owner, predecessor?.id ?? accountId, idempotencyKey);
  const rights = toBindings(rightsOfBindings(bindings));
  const requestDigest = digest(name, rights, expiresAt && Date.parse(expiresAt));
  const earlier = await tx
    .selectFrom('serviceKeys')
    .selectAll()
    .where('requestKey', '=', requestKey)
    .executeTakeFirst();
  if (earlier?.requestDigest === requestDigest) return { key: toKey(earlier) };
  if (earlier) throw new StoreError('idempotency_mismatch');

  if (!account.enabled) throw new StoreError('credential_revoked');
  requireWithinCeiling(caller, accountId, bindings);
  requireWithin(bindings, account.bindings, "A key must fit its account's policy.");
  if (predecessor) {
    requireActive(predecessor);
    requireWithin(bindings, toKey(predecessor).bindings, 'Rotation cannot widen a key.');
  }

  const id = randomUUID();
  const secret = `arkvory_${id}.${randomSecret('base64url')}`;
  const createdAt = Date.now();
  const delegate = caller.serviceAdministrator ? undefined : caller;
  const row: KeyRow = {
    id,
    secretHash: hashSecret(secret),
    accountId,
    name,
    state: 'pending',
    bindings: JSON.stringify(bindings),
    createdAt,
    expiresAt: expiryOf(expiresAt, createdAt, delegate?.expiresAt),
    activationExpiresAt: createdAt + ACTIVATION_MS,
    rotatedFrom: predecessor?.id ?? null,
    issuerKeyId: delegate?.credentialId ?? null,
    requestKey,
    requestDigest,
  };
  await requireRoom(tx, accountId, 'pending');
  await tx.insertInto('serviceKeys').values(row).execute();
  await recordServiceEvent(change, predecessor ? 'key.rotate' : 'key.issue', account, id);
  return { key: toKey(row), secret };
}

/** A delegate's key can be activated only while the delegate could still issue it. */
async function requireIssuer(tx: Tx, key: KeyRow, issuerKeyId: string): Promise<void> {
  const issuer = await serviceKeySource(tx, (await getKey(tx, issuerKeyId)).secretHash);
  const mandate = issuer?.mandates?.get(key.accountId);
  if (
    !issuer ||
    issuer.expiresAt <= Date.now() ||
    !mandate?.actions.includes('credential.manage')
  ) {
    const message = 'The delegation under which this key was issued has ended.';
    throw new StoreError('permission_missing', { message });
  }
  requireWithinCeiling(issuer, key.accountId, toKey(key).bindings);
}

export async function activateKey(change: Change): Promise<void> {
  const { tx, caller } = change;
  // Another request may have activated it since this one was admitted.
  if (!caller.pending) return;
  const key = await getKey(tx, caller.credentialId);
  if (key.issuerKeyId) await requireIssuer(tx, key, key.issuerKeyId);
  await requireRoom(tx, key.accountId, 'active');
  await tx.updateTable('serviceKeys').set({ state: 'active' }).where('id', '=', key.id).execute();
  if (key.rotatedFrom) {
    const expiresAt = Date.now() + OVERLAP_MS;
    await tx
      .updateTable('serviceKeys')
      .set({ expiresAt })
      .where('id', '=', key.rotatedFrom)
      .where('expiresAt', '>', expiresAt)
      .execute();
  }
  await recordServiceEvent(change, 'key.activate', await getAccount(tx, key.accountId), key.id);
}

export async function revokeKey(change: Change, { id, accountId, state }: KeyRow): Promise<void> {
  const { tx } = change;
  if (state === 'revoked') return;
  await tx.updateTable('serviceKeys').set({ state: 'revoked' }).where('id', '=', id).execute();
  await recordServiceEvent(change, 'key.revoke', await getAccount(tx, accountId), id);
}
