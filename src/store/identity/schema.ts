import { addIndex, required } from '../../base/database/migrate.js';
import type { Migration } from '../../base/database/migrate.js';
import type { GrantLevel } from '../../contracts/store/access.js';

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
  },
};
