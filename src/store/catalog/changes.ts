import type { Selectable } from 'kysely';
import type { ChangeAction } from '../../contracts/store/changes.js';
import { prepare } from '../database.js';
import type { Db, Tx } from '../database.js';
import type { ArtifactKey } from './artifacts.js';
import type { CatalogTables } from './schema.js';

export type ChangeRow = Selectable<CatalogTables['changes']>;

interface NewChange extends ArtifactKey {
  action: ChangeAction;
  /** The path, stage or protocol reference concerned. */
  detail?: string;
  actor: string;
}

const insertChange = prepare((db, row: Omit<ChangeRow, 'sequence'>) => {
  const { repository, action, artifactId, detail, actor, occurredAt } = row;
  return db
    .insertInto('changes')
    .values({ repository, action, artifactId, detail, actor, occurredAt });
});

/** Every change to a repository is journalled in the transaction that makes it. */
export function recordChange(tx: Tx, change: NewChange): void {
  tx.defer(insertChange, { ...change, detail: change.detail ?? null, occurredAt: Date.now() });
}

/** A client may name a position past any that a journal reaches. */
export function positionOf(sequence: string): number {
  return Math.min(Number(sequence), Number.MAX_SAFE_INTEGER);
}

export function listChanges(
  db: Db,
  repository: string,
  { after, limit }: { after: string; limit: number },
): Promise<ChangeRow[]> {
  return db
    .selectFrom('changes')
    .selectAll()
    .where('repository', '=', repository)
    .where('sequence', '>', positionOf(after))
    .orderBy('sequence')
    .limit(limit)
    .execute();
}

export async function newestSequence(db: Db, repository: string): Promise<number> {
  const { head } = await db
    .selectFrom('changes')
    .select(({ fn }) => fn.max<number | null>('sequence').as('head'))
    .where('repository', '=', repository)
    .executeTakeFirstOrThrow();
  return head ?? 0;
}
