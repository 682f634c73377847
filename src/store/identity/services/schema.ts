import type { Generated } from 'kysely';
import { addIndex, required } from '../../../base/database/migrate.js';
import type { Migration } from '../../../base/database/migrate.js';
import type { ServiceAction, ServiceKey } from '../../../contracts/store/service-accounts.js';

export interface ServiceTables {
  serviceAccounts: {
    id: string;
    name: string;
    nameKey: string;
    enabled: 0 | 1;
    revision: number;
    /** JSON: the policy. */
    bindings: string;
    createdAt: number;
  };
  serviceKeys: {
    id: string;
    secretHash: string;
    accountId: string;
    name: string;
    state: ServiceKey['state'];
    /** JSON. */
    bindings: string;
    createdAt: number;
    expiresAt: number;
    activationExpiresAt: number;
    rotatedFrom: string | null;
    /** The key that issued this one under a delegation, if any. */
    issuerKeyId: string | null;
    /** A digest of the caller, the target and the Idempotency-Key. */
    requestKey: string;
    /** A digest of the body. */
    requestDigest: string;
  };
  delegations: {
    keyId: string;
    targetAccountId: string;
    enabled: 0 | 1;
    revision: number;
    /** JSON. */
    actions: string;
    /** JSON. */
    ceiling: string;
  };
  serviceEvents: {
    sequence: Generated<number>;
    actor: string;
    action: ServiceAction;
    accountId: string;
    keyId: string | null;
    occurredAt: number;
  };
}

export const createServiceTables: Migration = {
  name: 'services',
  async up(db, types) {
    await db.schema
      .createTable('serviceAccounts')
      .addColumn('id', types.key, (column) => column.primaryKey())
      .addColumn('name', 'text', required)
      .addColumn('nameKey', types.key, (column) => column.notNull().unique())
      .addColumn('enabled', 'integer', required)
      .addColumn('revision', 'integer', required)
      .addColumn('bindings', 'text', required)
      .addColumn('createdAt', 'bigint', required)
      .execute();

    await db.schema
      .createTable('serviceKeys')
      .addColumn('id', types.key, (column) => column.primaryKey())
      .addColumn('secretHash', types.key, (column) => column.notNull().unique())
      .addColumn('accountId', types.key, (column) =>
        column.notNull().references('serviceAccounts.id'),
      )
      .addColumn('name', 'text', required)
      .addColumn('state', 'text', required)
      .addColumn('bindings', 'text', required)
      .addColumn('createdAt', 'bigint', required)
      .addColumn('expiresAt', 'bigint', required)
      .addColumn('activationExpiresAt', 'bigint', required)
      .addColumn('rotatedFrom', types.key)
      .addColumn('issuerKeyId', types.key)
      .addColumn('requestKey', types.key, (column) => column.notNull().unique())
      .addColumn('requestDigest', 'text', required)
      .execute();
    await addIndex(db, 'serviceKeys', ['accountId', 'id']);

    await db.schema
      .createTable('delegations')
      .addColumn('keyId', types.key, (column) => column.notNull().references('serviceKeys.id'))
      .addColumn('targetAccountId', types.key, (column) =>
        column.notNull().references('serviceAccounts.id'),
      )
      .addColumn('enabled', 'integer', required)
      .addColumn('revision', 'integer', required)
      .addColumn('actions', 'text', required)
      .addColumn('ceiling', 'text', required)
      .addPrimaryKeyConstraint('delegationsKey', ['keyId', 'targetAccountId'])
      .execute();
    await addIndex(db, 'delegations', ['targetAccountId']);

    await db.schema
      .createTable('serviceEvents')
      .addColumn('sequence', types.serial)
      .addColumn('actor', 'text', required)
      .addColumn('action', 'text', required)
      .addColumn('accountId', types.key, required)
      .addColumn('keyId', types.key)
      .addColumn('occurredAt', 'bigint', required)
      .execute();
    await addIndex(db, 'serviceEvents', ['accountId', 'sequence']);
  },
};
