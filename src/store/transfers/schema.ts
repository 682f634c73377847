import { required } from '../../base/database/migrate.js';
import type { Migration } from '../../base/database/migrate.js';
import type { CompletionJob, Upload } from '../../contracts/store/uploads.js';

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
  /** The parts of pending uploads. */
  uploadParts: {
    uploadId: string;
    index: number;
    size: number;
    sha256: string;
    /** Of the segment that holds the bytes. */
    id: string;
  };
  completionJobs: {
    id: string;
    uploadId: string;
    repository: string;
    owner: string;
    actor: string;
    /** The service key that queued the job. */
    credentialId: string | null;
    /** Of the key or token that the job ends with. A job outlives a sign-in, as a link does. */
    secretHash: string | null;
    status: CompletionJob['status'];
    /** Grows each time that the job starts to run. */
    generation: number;
    /** Runs since it was last queued by its owner. */
    attempts: number;
    errorCode: string | null;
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
    await db.schema
      .createIndex('uploadsByAge')
      .on('uploads')
      .columns(['status', 'createdAt'])
      .execute();

    await db.schema
      .createTable('uploadParts')
      .addColumn('uploadId', types.key, (column) => column.notNull().references('uploads.id'))
      .addColumn('index', 'integer', required)
      .addColumn('size', 'bigint', required)
      .addColumn('sha256', 'text', required)
      .addColumn('id', 'text', required)
      .addPrimaryKeyConstraint('uploadPartsKey', ['uploadId', 'index'])
      .execute();

    await db.schema
      .createTable('completionJobs')
      .addColumn('id', types.key, (column) => column.primaryKey())
      .addColumn('uploadId', types.key, (column) =>
        column.notNull().unique().references('uploads.id'),
      )
      .addColumn('repository', 'text', required)
      .addColumn('owner', types.key, required)
      .addColumn('actor', 'text', required)
      .addColumn('credentialId', 'text')
      .addColumn('secretHash', 'text')
      .addColumn('status', types.key, required)
      .addColumn('generation', 'integer', required)
      .addColumn('attempts', 'integer', required)
      .addColumn('errorCode', 'text')
      .execute();
    await db.schema
      .createIndex('completionJobsByStatus')
      .on('completionJobs')
      .columns(['status', 'owner'])
      .execute();
  },
};
