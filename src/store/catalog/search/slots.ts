import { sql } from 'kysely';
import { prepare } from '../../database.js';
import type { Db } from '../../database.js';
import type { ArtifactRow } from '../artifacts.js';
import type { Searchable } from './terms.js';

/** How many slots `artifactsIn` takes at once. It is more than a page, so one batch can fill one. */
export const BATCH_SIZE = 128;

/** An artifact with its current annotations. */
export type Annotated = Searchable & Pick<ArtifactRow, 'id' | 'size' | 'createdAt' | 'publishedAt'>;

export function slotOf(id: string): number {
  return Number.parseInt(id.slice(0, 8), 16);
}

function prefixOf(slot: number): string {
  return slot.toString(16).padStart(8, '0');
}

export function lastIdIn(slot: number): string {
  return `${prefixOf(slot)}-ffff-ffff-ffff-ffffffffffff`;
}

/** Takes the repository, then a full batch of id prefixes. */
const selectBatch = prepare((db, values: (string | null)[]) => {
  const prefixes = Array.from({ length: BATCH_SIZE }, (_, index) => sql`(${values[index + 1]})`);
  return (
    db
      .with('batch(prefix)', () => sql<{ prefix: string }>`(values ${sql.join(prefixes)})`)
      .selectFrom('batch')
      // A cross join keeps SQLite from walking the repository instead.
      .crossJoin('artifacts')
      .leftJoin('annotations', (join) =>
        join
          .onRef('annotations.repository', '=', 'artifacts.repository')
          .onRef('artifactId', '=', 'id'),
      )
      .select(['id', 'name', 'size', 'createdAt', 'publishedAt', 'collections'])
      .select(({ fn }) => [
        fn.coalesce('annotations.labels', 'artifacts.labels').as('labels'),
        fn.coalesce('annotations.metadata', 'artifacts.metadata').as('metadata'),
      ])
      .where('artifacts.repository', '=', values[0]!)
      .whereRef('id', '>', 'prefix')
      .where('id', '<', sql<string>`prefix || '.'`)
  );
});

/** The artifacts in up to `BATCH_SIZE` slots, by id. */
export async function artifactsIn(
  db: Db,
  repository: string,
  slots: number[],
): Promise<Annotated[]> {
  const padding = Array.from({ length: BATCH_SIZE - slots.length }, () => null);
  const rows = await db.all(selectBatch, [repository, ...slots.map(prefixOf), ...padding]);
  return rows
    .sort((a, b) => (a.id < b.id ? -1 : 1))
    .map((row) => ({
      ...row,
      labels: JSON.parse(row.labels),
      metadata: JSON.parse(row.metadata),
      collections: JSON.parse(row.collections ?? '[]'),
    }));
}
