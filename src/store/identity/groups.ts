// Groups, their members and their grants.
import { randomUUID } from 'node:crypto';
import type { GrantLevel } from '../../contracts/store/access.js';
import type { Group } from '../../contracts/store/users.js';
import type { Db, Tx } from '../database.js';
import { found, StoreError } from '../errors.js';
import { pageOfList } from '../http/paging.js';
import type { Paged } from '../http/paging.js';
import type { Change } from './change.js';
import { enforceCap } from './limits.js';
import { mentionRepositories } from './repositories.js';
import { actorOfUser, findUser } from './users.js';

/** The group of the first administrator. */
export const OWNERS = 'arkvory-owners';

/** The group's name in the audit. */
async function targetOf(db: Db, id: string): Promise<string> {
  const group = await db
    .selectFrom('groups')
    .select('name')
    .where('id', '=', id)
    .executeTakeFirst();
  return `group:${found(group).name}`;
}

export async function listGroups(
  db: Db,
  query: { after?: string; limit?: number },
): Promise<Paged<Group>> {
  const all = await db.selectFrom('groups').selectAll().execute();
  const page = pageOfList(all, query, ['groups'], ({ nameKey }) => nameKey);
  const items: Group[] = [];
  for (const { id, name } of page.items) {
    const members = await db
      .selectFrom('memberships')
      .select('userId')
      .where('groupId', '=', id)
      .orderBy('userId')
      .execute();
    const grants = await db
      .selectFrom('grants')
      .select(['repository', 'level as access'])
      .where('groupId', '=', id)
      .orderBy('repository')
      .execute();
    items.push({ id, name, members: members.map(({ userId }) => userId), grants });
  }
  return { items, next: page.next };
}

export async function insertGroup(tx: Tx, name: string): Promise<Group> {
  const id = randomUUID();
  const { numInsertedOrUpdatedRows } = await tx
    .insertInto('groups')
    .values({ id, name, nameKey: name.toLowerCase() })
    .onConflict((conflict) => conflict.column('nameKey').doNothing())
    .executeTakeFirstOrThrow();
  if (!numInsertedOrUpdatedRows) throw new StoreError('already_exists');
  await enforceCap(tx, 'groups');
  return { id, name, members: [], grants: [] };
}

interface Membership {
  groupId: string;
  userId: string;
}

export async function addMember({ tx, record }: Change, membership: Membership): Promise<void> {
  const target = await targetOf(tx, membership.groupId);
  const member = actorOfUser(found(await findUser(tx, membership.userId)));
  const { numInsertedOrUpdatedRows } = await tx
    .insertInto('memberships')
    .values(membership)
    .onConflict((conflict) => conflict.doNothing())
    .executeTakeFirstOrThrow();
  await enforceCap(tx, 'memberships');
  if (numInsertedOrUpdatedRows) await record('group.member.add', target, { member });
}

export async function removeMember({ tx, record }: Change, membership: Membership): Promise<void> {
  const target = await targetOf(tx, membership.groupId);
  const member = actorOfUser(found(await findUser(tx, membership.userId)));
  const { numDeletedRows } = await tx
    .deleteFrom('memberships')
    .where((row) => row.and(membership))
    .executeTakeFirstOrThrow();
  if (numDeletedRows) await record('group.member.remove', target, { member });
}

export async function setGrant(
  { tx, record }: Change,
  grant: { groupId: string; repository: string; level: GrantLevel },
): Promise<void> {
  const { groupId, repository, level } = grant;
  const target = await targetOf(tx, groupId);
  await mentionRepositories(tx, [repository]);
  const { numInsertedOrUpdatedRows } = await tx
    .insertInto('grants')
    .values(grant)
    .onConflict((conflict) =>
      conflict
        .columns(['groupId', 'repository'])
        .doUpdateSet({ level })
        .where('grants.level', '!=', level),
    )
    .executeTakeFirstOrThrow();
  await enforceCap(tx, 'grants');
  if (numInsertedOrUpdatedRows)
    await record('group.grant.set', target, { repository, access: level });
}

export async function removeGrant(
  { tx, record }: Change,
  groupId: string,
  repository: string,
): Promise<void> {
  const target = await targetOf(tx, groupId);
  const { numDeletedRows } = await tx
    .deleteFrom('grants')
    .where((row) => row.and({ groupId, repository }))
    .executeTakeFirstOrThrow();
  if (numDeletedRows) await record('group.grant.remove', target, { repository });
}
