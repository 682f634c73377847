import type { Generated } from 'kysely';
import { addIndex, required } from '../../base/database/migrate.js';
import type { Migration } from '../../base/database/migrate.js';
import type { ChangeAction } from '../../contracts/store/changes.js';

export interface CatalogTables {
  /** Published artifacts only, so that no query has to filter by state. */
  artifacts: {
    repository: string;
    id: string;
    name: string;
    size: number;
    sha256: string;
    /** JSON, as published. */
    labels: string;
    /** JSON, as published. */
    metadata: string;
    /** When its upload began. */
    createdAt: number;
    publishedAt: number;
  };
  /** The journal behind both the audit and the change feed. */
  changes: {
    sequence: Generated<number>;
    repository: string;
    action: ChangeAction;
    artifactId: string;
    detail: string | null;
    actor: string;
    occurredAt: number;
  };
  /** The newest revision of each path. */
  assets: {
    repository: string;
    path: string;
    revision: number;
    artifactId: string;
  };
  assetRevisions: {
    repository: string;
    path: string;
    revision: number;
    artifactId: string;
    sourceRevision: number | null;
    actor: string;
    createdAt: number;
  };
}

export const createCatalogTables: Migration = {
  name: 'catalog',
  async up(db, types) {
    await db.schema
      .createTable('artifacts')
      .addColumn('repository', types.key, required)
      .addColumn('id', types.key, required)
      .addColumn('name', 'text', required)
      .addColumn('size', 'bigint', required)
      .addColumn('sha256', types.key, (column) => column.notNull().references('blobs.sha256'))
      .addColumn('labels', 'text', required)
      .addColumn('metadata', 'text', required)
      .addColumn('createdAt', 'bigint', required)
      .addColumn('publishedAt', 'bigint', required)
      .addPrimaryKeyConstraint('artifactsKey', ['repository', 'id'])
      .execute();
    await addIndex(db, 'artifacts', ['sha256']);

    await db.schema
      .createTable('changes')
      .addColumn('sequence', types.serial)
      .addColumn('repository', types.key, required)
      .addColumn('action', 'text', required)
      .addColumn('artifactId', types.key, required)
      .addColumn('detail', 'text')
      .addColumn('actor', 'text', required)
      .addColumn('occurredAt', 'bigint', required)
      .execute();
    await addIndex(db, 'changes', ['repository', 'sequence']);

    await db.schema
      .createTable('assets')
      .addColumn('repository', types.key, required)
      .addColumn('path', types.key, required)
      .addColumn('revision', 'integer', required)
      .addColumn('artifactId', types.key, required)
      .addPrimaryKeyConstraint('assetsKey', ['repository', 'path'])
      .execute();

    await db.schema
      .createTable('assetRevisions')
      .addColumn('repository', types.key, required)
      .addColumn('path', types.key, required)
      .addColumn('revision', 'integer', required)
      .addColumn('artifactId', types.key, required)
      .addColumn('sourceRevision', 'integer')
      .addColumn('actor', 'text', required)
      .addColumn('createdAt', 'bigint', required)
      .addPrimaryKeyConstraint('assetRevisionsKey', ['repository', 'path', 'revision'])
      .addForeignKeyConstraint(
        'assetRevisionsArtifact',
        ['repository', 'artifactId'],
        'artifacts',
        ['repository', 'id'],
      )
      .execute();
    await addIndex(db, 'assetRevisions', ['repository', 'artifactId']);
  },
};
