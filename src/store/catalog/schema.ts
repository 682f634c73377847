import type { CreateTableBuilder, Generated, Kysely } from 'kysely';
import { addIndex, required } from '../../base/database/migrate.js';
import type { ColumnTypes } from '../../base/database/backend.js';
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
  /** What is left of a deleted artifact. Its blob stays until a cleanup finds it unused. */
  deletedArtifacts: {
    repository: string;
    id: string;
    size: number;
    sha256: string;
    deletedAt: number;
  };
  artifactReferences: {
    repository: string;
    artifactId: string;
    owner: string;
    key: string;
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

/** Begins a table whose rows each name an artifact, which cannot be deleted before they are. */
export function artifactTable(
  db: Kysely<unknown>,
  types: ColumnTypes,
  name: string,
): CreateTableBuilder<string, string> {
  return db.schema
    .createTable(name)
    .addColumn('repository', types.key, required)
    .addColumn('artifactId', types.key, required)
    .addForeignKeyConstraint(`${name}Artifact`, ['repository', 'artifactId'], 'artifacts', [
      'repository',
      'id',
    ]);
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
      .createTable('deletedArtifacts')
      .addColumn('repository', types.key, required)
      .addColumn('id', types.key, required)
      .addColumn('size', 'bigint', required)
      .addColumn('sha256', types.key, required)
      .addColumn('deletedAt', 'bigint', required)
      .addPrimaryKeyConstraint('deletedArtifactsKey', ['repository', 'id'])
      .execute();

    await artifactTable(db, types, 'artifactReferences')
      .addColumn('owner', types.key, required)
      .addColumn('key', types.key, required)
      .addPrimaryKeyConstraint('artifactReferencesKey', [
        'repository',
        'artifactId',
        'owner',
        'key',
      ])
      .execute();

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

    await artifactTable(db, types, 'assetRevisions')
      .addColumn('path', types.key, required)
      .addColumn('revision', 'integer', required)
      .addColumn('sourceRevision', 'integer')
      .addColumn('actor', 'text', required)
      .addColumn('createdAt', 'bigint', required)
      .addPrimaryKeyConstraint('assetRevisionsKey', ['repository', 'path', 'revision'])
      .execute();
    await addIndex(db, 'assetRevisions', ['repository', 'artifactId']);
  },
};
