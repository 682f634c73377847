import { required } from '../../base/database/migrate.js';
import type { Migration } from '../../base/database/migrate.js';
import type { Upload } from '../../contracts/store/uploads.js';

export interface TransferTables {
  uploads: {
    id: string;
    repository: string;
    owner: string;
    idempotencyKey: string;
    status: Upload['status'];
    /** JSON, in a form where equal descriptors are equal text. */
    descriptor: string;
    createdAt: number;
  };
}

export const createTransferTables: Migration = {
  name: 'transfers',
  async up(db, types) {
    await db.schema
      .createTable('uploads')
      .addColumn('id', types.key, (column) => column.primaryKey())
      .addColumn('repository', types.key, required)
      .addColumn('owner', types.key, required)
      .addColumn('idempotencyKey', types.key, required)
      .addColumn('status', 'text', required)
      .addColumn('descriptor', 'text', required)
      .addColumn('createdAt', 'bigint', required)
      .addUniqueConstraint('uploadsIdempotency', ['owner', 'repository', 'idempotencyKey'])
      .execute();
  },
};
