import { addIndex, required } from '../../../base/database/migrate.js';
import type { Migration } from '../../../base/database/migrate.js';
import type { ArtifactKey } from '../artifacts.js';
import { artifactTable } from '../schema.js';

export interface AnnotationTables {
  /** Only of artifacts that were edited. Labels, metadata and collections are JSON. */
  annotations: ArtifactKey & {
    revision: number;
    labels: string;
    metadata: string;
    collections: string;
  };
  /** Every revision of a build's attachments. */
  attachmentSets: ArtifactKey & {
    revision: number;
    /** JSON. */
    items: string;
    actor: string;
    createdAt: number;
  };
  /** The artifacts that any of a build's revisions names. */
  attachedArtifacts: ArtifactKey & { buildId: string };
}

export const createAnnotationTables: Migration = {
  name: 'annotations',
  async up(db, types) {
    await artifactTable(db, types, 'annotations')
      .addColumn('revision', 'integer', required)
      .addColumn('labels', 'text', required)
      .addColumn('metadata', 'text', required)
      .addColumn('collections', 'text', required)
      .addPrimaryKeyConstraint('annotationsKey', ['repository', 'artifactId'])
      .execute();

    await artifactTable(db, types, 'attachmentSets')
      .addColumn('revision', 'integer', required)
      .addColumn('items', 'text', required)
      .addColumn('actor', 'text', required)
      .addColumn('createdAt', 'bigint', required)
      .addPrimaryKeyConstraint('attachmentSetsKey', ['repository', 'artifactId', 'revision'])
      .execute();

    await artifactTable(db, types, 'attachedArtifacts')
      .addColumn('buildId', types.key, required)
      .addPrimaryKeyConstraint('attachedArtifactsKey', ['repository', 'artifactId', 'buildId'])
      .execute();
    await addIndex(db, 'attachedArtifacts', ['repository', 'buildId']);
  },
};
