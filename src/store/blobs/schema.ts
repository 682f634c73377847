import { sql } from 'kysely';
import { required } from '../../base/database/migrate.js';
import type { Migration } from '../../base/database/migrate.js';

export interface BlobTables {
  /** Content, once per digest. */
  blobs: {
    sha256: string;
    size: number;
    /** Small content itself. Other content is the segments below, joined in order. */
    bytes: Uint8Array | null;
  };
  blobSegments: {
    sha256: string;
    /** Where in the blob the segment begins. */
    start: number;
    size: number;
    id: string;
  };
  /** Segments that may exist and that nothing needs. A start removes them. */
  looseSegments: {
    id: string;
  };
  /** One row: the sizes of all blobs and all pending uploads together. */
  usage: {
    bytes: number;
  };
}

export const createBlobTables: Migration = {
  name: 'blobs',
  async up(db, types) {
    await db.schema
      .createTable('blobs')
      .addColumn('sha256', types.key, (column) => column.primaryKey())
      .addColumn('size', 'bigint', required)
      .addColumn('bytes', types.bytes)
      .execute();

    await db.schema
      .createTable('blobSegments')
      .addColumn('sha256', types.key, (column) => column.notNull().references('blobs.sha256'))
      .addColumn('start', 'bigint', required)
      .addColumn('size', 'bigint', required)
      .addColumn('id', types.key, required)
      .addPrimaryKeyConstraint('blobSegmentsKey', ['sha256', 'start'])
      .execute();

    await db.schema
      .createTable('looseSegments')
      .addColumn('id', types.key, (column) => column.primaryKey())
      .execute();

    await db.schema.createTable('usage').addColumn('bytes', 'bigint', required).execute();
    await sql`insert into usage values (0)`.execute(db);
  },
};
