import type { Generated } from 'kysely';
import { addIndex, required } from '../../../base/database/migrate.js';
import type { Migration } from '../../../base/database/migrate.js';
import type { Promotion, PromotionEvent } from '../../../contracts/store/promotions.js';
import type { ArtifactKey } from '../artifacts.js';
import { artifactTable } from '../schema.js';

export interface PromotionTables {
  stages: ArtifactKey & {
    stage: string;
    promotedAt: number;
    actor: string;
    comment: string | null;
  };
  /** The last promotion of an artifact to each target. It outlives both, to answer a repeat. */
  promotions: ArtifactKey & { target: string; copyId: string; mode: Promotion['mode'] };
  promotionEvents: Omit<PromotionEvent, 'sequence' | 'occurredAt'> & {
    sequence: Generated<number>;
    occurredAt: number;
  };
}

export const createPromotionTables: Migration = {
  name: 'promotions',
  async up(db, types) {
    await artifactTable(db, types, 'stages')
      .addColumn('stage', types.key, required)
      .addColumn('promotedAt', 'bigint', required)
      .addColumn('actor', 'text', required)
      .addColumn('comment', 'text')
      .addPrimaryKeyConstraint('stagesKey', ['repository', 'artifactId', 'stage'])
      .execute();
    await addIndex(db, 'stages', ['repository', 'stage', 'artifactId']);

    await db.schema
      .createTable('promotions')
      .addColumn('repository', types.key, required)
      .addColumn('artifactId', types.key, required)
      .addColumn('target', types.key, required)
      .addColumn('copyId', 'text', required)
      .addColumn('mode', 'text', required)
      .addPrimaryKeyConstraint('promotionsKey', ['repository', 'artifactId', 'target'])
      .execute();

    await db.schema
      .createTable('promotionEvents')
      .addColumn('sequence', types.serial)
      .addColumn('repository', types.key, required)
      .addColumn('artifactId', types.key, required)
      .addColumn('action', 'text', required)
      .addColumn('stage', 'text')
      .addColumn('mode', 'text')
      .addColumn('peerRepository', 'text')
      .addColumn('peerArtifactId', 'text')
      .addColumn('actor', 'text', required)
      .addColumn('comment', 'text')
      .addColumn('occurredAt', 'bigint', required)
      .execute();
    await addIndex(db, 'promotionEvents', ['repository', 'sequence']);
    await addIndex(db, 'promotionEvents', ['repository', 'artifactId', 'sequence']);
  },
};
