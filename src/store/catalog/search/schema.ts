import type { Generated } from 'kysely';
import { addIndex, required } from '../../../base/database/migrate.js';
import type { Migration } from '../../../base/database/migrate.js';

/**
 * The search index. It only proposes candidates, which a search then checks against the catalog.
 *
 * It knows an artifact by its slot: the first 32 bits of its id, which a few artifacts share. A
 * write appends to the queue, and the indexer turns the queue into blocks of some thousand slots.
 */
export interface SearchTables {
  searchQueue: {
    sequence: Generated<number>;
    repository: string;
    slot: number;
    /** The name and the metadata values, case-folded. */
    text: string;
    /** The terms of the labels, collections and metadata entries, each between spaces. */
    tags: string;
    /** How much of a block this takes up. */
    weight: number;
  };
  searchBlocks: {
    id: Generated<number>;
    repository: string;
    /** A bit for each of the block's slots, cleared once a later block supersedes it. */
    live: Uint8Array;
    liveCount: number;
    weightPerSlot: number;
  };
  /** A block's slots and postings, which never change. */
  searchPages: { block: number; page: number; bytes: Uint8Array };
}

export const createSearchTables: Migration = {
  name: 'search',
  async up(db, types) {
    await db.schema
      .createTable('searchQueue')
      .addColumn('sequence', types.serial)
      .addColumn('repository', types.key, required)
      .addColumn('slot', 'bigint', required)
      .addColumn('weight', 'integer', required)
      .addColumn('tags', 'text', required)
      .addColumn('text', 'text', required)
      .execute();
    await addIndex(db, 'searchQueue', ['repository', 'sequence']);

    await db.schema
      .createTable('searchBlocks')
      .addColumn('id', types.serial)
      .addColumn('repository', types.key, required)
      .addColumn('live', types.bytes, required)
      .addColumn('liveCount', 'integer', required)
      .addColumn('weightPerSlot', 'integer', required)
      .execute();
    await addIndex(db, 'searchBlocks', ['repository', 'id']);

    await db.schema
      .createTable('searchPages')
      .addColumn('block', 'bigint', (column) =>
        column.notNull().references('searchBlocks.id').onDelete('cascade'),
      )
      .addColumn('page', 'integer', required)
      .addColumn('bytes', types.bytes, required)
      .addPrimaryKeyConstraint('searchPagesKey', ['block', 'page'])
      .execute();
  },
};
