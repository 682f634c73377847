import { sql } from 'kysely';
import type { Insertable, SqlBool } from 'kysely';
import { prepare } from '../../database.js';
import type { Db, Tx } from '../../database.js';
import { foldCase } from '../fold-case.js';
import type { SearchTables } from './schema.js';
import { slotOf } from './slots.js';
import { tagsOf, tagsOfFilter, textsOf } from './terms.js';
import type { Filter, Searchable } from './terms.js';

const CHARACTERS_PER_WEIGHT = 256;
/** An outdated entry costs searches a check, so edits and deletions fill the queue sooner. */
const OUTDATING_WEIGHT = 16;

type Key = { repository: string; id: string };

const insertEntry = prepare((db, entry: Insertable<SearchTables['searchQueue']>) => {
  const { repository, slot, text, tags, weight } = entry;
  return db.insertInto('searchQueue').values({ repository, slot, text, tags, weight });
});

export function weightOf({ name, metadata }: Searchable): number {
  const length = Object.values(metadata).reduce((sum, value) => sum + value.length, name.length);
  return 1 + Math.floor(length / CHARACTERS_PER_WEIGHT);
}

function enqueue(tx: Tx, { repository, id }: Key, artifact: Searchable, weight: number): void {
  const text = textsOf(artifact).join('\n');
  const tags = ` ${tagsOf(artifact).join(' ')} `;
  tx.defer(insertEntry, { repository, slot: slotOf(id), text, tags, weight });
}

export function indexPublished(tx: Tx, key: Key, artifact: Searchable): void {
  enqueue(tx, key, artifact, weightOf(artifact));
}

export function indexEdited(tx: Tx, key: Key, artifact: Searchable): void {
  enqueue(tx, key, artifact, weightOf(artifact) + OUTDATING_WEIGHT);
}

export function indexDeleted(tx: Tx, key: Key): void {
  indexEdited(tx, key, { name: '', labels: [], collections: [], metadata: {} });
}

/** The queued slots that may match, in no order. The indexer keeps the queue short enough to read. */
export async function queuedSlots(db: Db, repository: string, filter: Filter): Promise<number[]> {
  let query = db
    .selectFrom('searchQueue')
    // One long value is much quicker to fetch than thousands of rows.
    .select(sql<string | null>`string_agg(cast(slot as text), ',')`.as('slots'))
    .where('repository', '=', repository);
  for (const tag of tagsOfFilter(filter)) query = query.where('tags', 'like', `% ${tag} %`);
  if (filter.q) {
    const pattern = `%${foldCase(filter.q).replace(/[!%_]/g, '!$&')}%`;
    query = query.where(sql<SqlBool>`${sql.ref('text')} like ${pattern} escape '!'`);
  }
  const { slots } = await query.executeTakeFirstOrThrow();
  return slots?.split(',').map(Number) ?? [];
}
