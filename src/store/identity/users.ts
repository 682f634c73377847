import type { Selectable } from 'kysely';
import type { User } from '../../contracts/store/auth.js';
import type { Db } from '../database.js';
import { rightsOfGrants } from './rights.js';
import type { Rights } from './rights.js';
import type { IdentityTables } from './schema.js';

export function toUser(row: Selectable<IdentityTables['users']>): User {
  const { id, name, administrator, enabled } = row;
  return { id, name, administrator: administrator === 1, enabled: enabled === 1 };
}

/** What a user may do through their groups. */
export async function rightsOfUser(db: Db, userId: string): Promise<Rights> {
  const grants = await db
    .selectFrom('memberships')
    .innerJoin('grants', 'grants.groupId', 'memberships.groupId')
    .select(['repository', 'level'])
    .distinct()
    .where('userId', '=', userId)
    .execute();
  return rightsOfGrants(grants);
}
