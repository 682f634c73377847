import type { Generated } from 'kysely';
import { addIndex, required } from '../../base/database/migrate.js';
import type { Migration } from '../../base/database/migrate.js';
import type { CredentialKind, GrantLevel } from '../../contracts/store/access.js';
import type { TokenScope } from '../../contracts/store/auth.js';
import type { SecurityAction, SecurityEvent } from '../../contracts/store/users.js';

export interface IdentityTables {
  /** One row, written with the first credentials. */
  installation: {
    createdAt: number;
  };
  repositories: {
    id: string;
    createdAt: number;
  };
  users: {
    id: string;
    name: string;
    /** The name in lower case: signing in ignores case. */
    nameKey: string;
    passwordHash: string;
    administrator: 0 | 1;
    enabled: 0 | 1;
    createdAt: number;
  };
  groups: {
    id: string;
    name: string;
    nameKey: string;
  };
  memberships: {
    userId: string;
    groupId: string;
  };
  grants: {
    groupId: string;
    repository: string;
    level: GrantLevel;
  };
  sessions: {
    secretHash: string;
    userId: string;
    expiresAt: number;
  };
  tokens: {
    id: string;
    secretHash: string;
    userId: string;
    name: string;
    prefix: string;
    scope: TokenScope;
    createdAt: number;
    expiresAt: number;
    lastUsedAt: number | null;
    revoked: 0 | 1;
  };
  links: {
    id: string;
    secretHash: string;
    repository: string;
    artifactId: string;
    owner: string;
    /** The kind of credential that created the link. */
    credential: CredentialKind;
    /** The user's id if that was a sign-in, and otherwise the hash of its secret. */
    creator: string;
    expiresAt: number;
    revoked: 0 | 1;
  };
  securityEvents: {
    id: Generated<number>;
    occurredAt: number;
    actor: string | null;
    credential: CredentialKind | null;
    clientIp: string | null;
    action: SecurityAction;
    target: string | null;
    outcome: SecurityEvent['outcome'];
    code: string | null;
    /** JSON. */
    details: string;
  };
}

export const createIdentityTables: Migration = {
  name: 'identity',
  async up(db, types) {
    await db.schema
      .createTable('installation')
      .addColumn('createdAt', 'bigint', required)
      .execute();

    await db.schema
      .createTable('repositories')
      .addColumn('id', types.key, (column) => column.primaryKey())
      .addColumn('createdAt', 'bigint', required)
      .execute();

    await db.schema
      .createTable('users')
      .addColumn('id', types.key, (column) => column.primaryKey())
      .addColumn('name', 'text', required)
      .addColumn('nameKey', types.key, (column) => column.notNull().unique())
      .addColumn('passwordHash', 'text', required)
      .addColumn('administrator', 'integer', required)
      .addColumn('enabled', 'integer', required)
      .addColumn('createdAt', 'bigint', required)
      .execute();

    await db.schema
      .createTable('groups')
      .addColumn('id', types.key, (column) => column.primaryKey())
      .addColumn('name', 'text', required)
      .addColumn('nameKey', types.key, (column) => column.notNull().unique())
      .execute();

    await db.schema
      .createTable('memberships')
      .addColumn('userId', types.key, (column) => column.notNull().references('users.id'))
      .addColumn('groupId', types.key, (column) => column.notNull().references('groups.id'))
      .addPrimaryKeyConstraint('membershipsKey', ['userId', 'groupId'])
      .execute();
    await addIndex(db, 'memberships', ['groupId']);

    await db.schema
      .createTable('grants')
      .addColumn('groupId', types.key, (column) => column.notNull().references('groups.id'))
      .addColumn('repository', types.key, (column) =>
        column.notNull().references('repositories.id'),
      )
      .addColumn('level', 'text', required)
      .addPrimaryKeyConstraint('grantsKey', ['groupId', 'repository'])
      .execute();

    await db.schema
      .createTable('sessions')
      .addColumn('secretHash', types.key, (column) => column.primaryKey())
      .addColumn('userId', types.key, (column) => column.notNull().references('users.id'))
      .addColumn('expiresAt', 'bigint', required)
      .execute();
    await addIndex(db, 'sessions', ['userId', 'expiresAt']);

    await db.schema
      .createTable('tokens')
      .addColumn('id', types.key, (column) => column.primaryKey())
      .addColumn('secretHash', types.key, (column) => column.notNull().unique())
      .addColumn('userId', types.key, (column) => column.notNull().references('users.id'))
      .addColumn('name', 'text', required)
      .addColumn('prefix', 'text', required)
      .addColumn('scope', 'text', required)
      .addColumn('createdAt', 'bigint', required)
      .addColumn('expiresAt', 'bigint', required)
      .addColumn('lastUsedAt', 'bigint')
      .addColumn('revoked', 'integer', required)
      .execute();
    await addIndex(db, 'tokens', ['userId']);

    await db.schema
      .createTable('links')
      .addColumn('id', types.key, (column) => column.primaryKey())
      .addColumn('secretHash', types.key, (column) => column.notNull().unique())
      .addColumn('repository', types.key, required)
      .addColumn('artifactId', types.key, required)
      .addColumn('owner', types.key, required)
      .addColumn('credential', 'text', required)
      .addColumn('creator', 'text', required)
      .addColumn('expiresAt', 'bigint', required)
      .addColumn('revoked', 'integer', required)
      .execute();
    await addIndex(db, 'links', ['owner', 'revoked', 'expiresAt']);
    await addIndex(db, 'links', ['expiresAt']);

    await db.schema
      .createTable('securityEvents')
      .addColumn('id', types.serial)
      .addColumn('occurredAt', 'bigint', required)
      .addColumn('actor', 'text')
      .addColumn('credential', 'text')
      .addColumn('clientIp', 'text')
      .addColumn('action', 'text', required)
      .addColumn('target', 'text')
      .addColumn('outcome', types.key, required)
      .addColumn('code', 'text')
      .addColumn('details', 'text', required)
      .execute();
    await addIndex(db, 'securityEvents', ['occurredAt']);
    await addIndex(db, 'securityEvents', ['outcome', 'id']);
  },
};
