// Personal access tokens.
import { randomUUID } from 'node:crypto';
import type { Selectable } from 'kysely';
import { hashSecret, randomSecret } from '../../base/secrets.js';
import { READING_ACTIONS } from '../../contracts/store/access.js';
import type { Token, TokenScope } from '../../contracts/store/auth.js';
import type { StoreContext } from '../context.js';
import { prepare, timestamp } from '../database.js';
import type { Db } from '../database.js';
import { found, StoreError } from '../errors.js';
import { pageOfList } from '../http/paging.js';
import type { Paged } from '../http/paging.js';
import type { CredentialSource } from './authenticator.js';
import type { Caller } from './caller.js';
import type { Change } from './change.js';
import { expiryOf } from './limits.js';
import type { Notes } from './notes.js';
import { narrow } from './rights.js';
import type { IdentityTables } from './schema.js';
import { actorOfUser, findUser, standingOfUser } from './users.js';

const PREFIX = 'pat_';
/** As much of a token as is kept in the clear, to tell it from the others. */
const SHOWN_LENGTH = 12;
const MAX_LIVE = 50;
/** Live and dead together. The oldest dead ones make way. */
const MAX_KEPT = 100;

type TokenRow = Selectable<IdentityTables['tokens']>;

const selectToken = prepare((db, { secretHash }: { secretHash: string }) =>
  db.selectFrom('tokens').selectAll().where('secretHash', '=', secretHash).where('revoked', '=', 0),
);

export const tokenSource: CredentialSource = async (db, secretHash) => {
  const token = await db.first(selectToken, { secretHash });
  const user = token && (await standingOfUser(db, token.userId));
  if (!user) return undefined;
  const readOnly = token.scope === 'read';
  return {
    ...user,
    credential: 'personal-token',
    credentialId: token.id,
    secretHash,
    expiresAt: token.expiresAt,
    administrator: false,
    serviceAdministrator: false,
    rights: narrow(user.rights, (_, action) => !readOnly || READING_ACTIONS.includes(action)),
    tokenScope: token.scope,
  };
};

export function noteTokenUse(notes: Notes, { tokenScope, credentialId }: Caller): void {
  if (!tokenScope) return;
  notes.take(credentialId, (tx) =>
    tx
      .updateTable('tokens')
      .set({ lastUsedAt: Date.now() })
      .where('id', '=', credentialId)
      .execute(),
  );
}

function toToken(row: TokenRow): Token {
  return {
    id: row.id,
    name: row.name,
    prefix: row.prefix,
    scope: row.scope,
    createdAt: timestamp(row.createdAt),
    expiresAt: timestamp(row.expiresAt),
    lastUsedAt: row.lastUsedAt === null ? null : timestamp(row.lastUsedAt),
    revoked: row.revoked === 1,
  };
}

function isLive({ revoked, expiresAt }: TokenRow): boolean {
  return !revoked && expiresAt > Date.now();
}

/** Sorts live tokens first, and newer before older. */
function positionOf(row: TokenRow): string {
  return `${isLive(row) ? 0 : 1} ${Number.MAX_SAFE_INTEGER - row.createdAt} ${row.id}`;
}

function tokensOf(db: Db, userId: string): Promise<TokenRow[]> {
  const query = db.selectFrom('tokens').selectAll().where('userId', '=', userId);
  return query.orderBy('createdAt').execute();
}

export async function listTokens(
  { database, notes }: StoreContext,
  userId: string,
  query: { after?: string; limit: number },
): Promise<Paged<Token>> {
  await notes.written();
  found(await findUser(database.read, userId));
  const rows = await tokensOf(database.read, userId);
  const { items, next } = pageOfList(rows, query, ['tokens', userId], positionOf);
  return { items: items.map(toToken), next };
}

export async function createToken(
  { tx, caller, record }: Change,
  { name, scope, expiresAt }: { name: string; scope: TokenScope; expiresAt?: string },
): Promise<Token & { token: string }> {
  const token = PREFIX + randomSecret('base64url');
  const createdAt = Date.now();
  const row: TokenRow = {
    id: randomUUID(),
    secretHash: hashSecret(token),
    userId: caller.id,
    name,
    prefix: token.slice(0, SHOWN_LENGTH),
    scope,
    createdAt,
    expiresAt: expiryOf(expiresAt, createdAt),
    lastUsedAt: null,
    revoked: 0,
  };
  const others = await tokensOf(tx, caller.id);
  const dead = others.filter((other) => !isLive(other));
  if (others.length - dead.length >= MAX_LIVE) throw new StoreError('token_limit');
  if (others.length >= MAX_KEPT) {
    await tx.deleteFrom('tokens').where('id', '=', dead[0]!.id).execute();
  }
  await tx.insertInto('tokens').values(row).execute();
  await record('token.create', caller.actor, { tokenId: row.id, name, scope });
  return { ...toToken(row), token };
}

export async function revokeToken(
  { tx, record }: Change,
  userId: string,
  id: string,
): Promise<void> {
  const user = found(await findUser(tx, userId));
  const token = found((await tokensOf(tx, userId)).find((row) => row.id === id));
  if (token.revoked) return;
  await tx.updateTable('tokens').set({ revoked: 1 }).where('id', '=', id).execute();
  await record('token.revoke', actorOfUser(user), { tokenId: id, name: token.name });
}
