import { randomUUID } from 'node:crypto';
import type { Selectable } from 'kysely';
import type { User } from '../../contracts/store/auth.js';
import type { Db, Tx } from '../database.js';
import { found, StoreError } from '../errors.js';
import type { Caller } from './caller.js';
import type { Change } from './change.js';
import { enforceCap } from './limits.js';
import { rightsOfGrants } from './rights.js';
import type { IdentityTables } from './schema.js';

export type UserRow = Selectable<IdentityTables['users']>;

interface NewUser {
  name: string;
  passwordHash: string;
  administrator: boolean;
}

export function toUser({ id, name, administrator, enabled }: UserRow): User {
  return { id, name, administrator: administrator === 1, enabled: enabled === 1 };
}

export function actorOfUser({ name }: { name: string }): string {
  return `user:${name}`;
}

export function findUser(db: Db, id: string): Promise<UserRow | undefined> {
  return db.selectFrom('users').selectAll().where('id', '=', id).executeTakeFirst();
}

/** What all of a user's credentials share, unless the user is disabled. */
export async function standingOfUser(
  db: Db,
  id: string,
): Promise<Pick<Caller, 'id' | 'owner' | 'actor' | 'administrator' | 'rights'> | undefined> {
  const user = await findUser(db, id);
  if (!user?.enabled) return undefined;
  const grants = await db
    .selectFrom('memberships')
    .innerJoin('grants', 'grants.groupId', 'memberships.groupId')
    .select(['repository', 'level'])
    .distinct()
    .where('userId', '=', id)
    .execute();
  return {
    id,
    owner: `user:${id}`,
    actor: actorOfUser(user),
    administrator: user.administrator === 1,
    rights: rightsOfGrants(grants),
  };
}

export async function insertUser(tx: Tx, user: NewUser): Promise<UserRow> {
  const row = await tx
    .insertInto('users')
    .values({
      ...user,
      id: randomUUID(),
      nameKey: user.name.toLowerCase(),
      administrator: user.administrator ? 1 : 0,
      enabled: 1,
      createdAt: Date.now(),
    })
    .onConflict((conflict) => conflict.column('nameKey').doNothing())
    .returningAll()
    .executeTakeFirst();
  if (!row) throw new StoreError('already_exists');
  await enforceCap(tx, 'users');
  return row;
}

function endSignIns(tx: Tx, userId: string): Promise<unknown> {
  return tx.deleteFrom('sessions').where('userId', '=', userId).execute();
}

/** Ends all that someone who knew the old password could have obtained with it. */
export async function replacePassword(tx: Tx, id: string, passwordHash: string): Promise<void> {
  await tx.updateTable('users').set({ passwordHash }).where('id', '=', id).execute();
  await endSignIns(tx, id);
  await tx.updateTable('tokens').set({ revoked: 1 }).where('userId', '=', id).execute();
  await tx.updateTable('links').set({ revoked: 1 }).where('owner', '=', `user:${id}`).execute();
}

export async function updateUser(
  { tx, record }: Change,
  id: string,
  { enabled, passwordHash }: { enabled?: boolean; passwordHash?: string },
): Promise<User> {
  const user = toUser(found(await findUser(tx, id)));
  if (passwordHash) {
    await replacePassword(tx, id, passwordHash);
    await record('user.password.reset', actorOfUser(user));
  }
  if (enabled === undefined || enabled === user.enabled) return user;

  await tx
    .updateTable('users')
    .set({ enabled: enabled ? 1 : 0 })
    .where('id', '=', id)
    .execute();
  if (!enabled) await endSignIns(tx, id);
  await record(enabled ? 'user.enable' : 'user.disable', actorOfUser(user));
  return { ...user, enabled };
}
