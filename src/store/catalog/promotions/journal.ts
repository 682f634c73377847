import type { Insertable } from 'kysely';
import type { PromotionEvent } from '../../../contracts/store/promotions.js';
import { timestamp } from '../../database.js';
import type { Db, Tx } from '../../database.js';
import { positionOf, recordChange } from '../changes.js';
import type { PromotionTables } from './schema.js';

type NewEvent = Omit<Insertable<PromotionTables['promotionEvents']>, 'occurredAt'>;

const CHANGE_OF_EVENT = {
  'stage.added': 'stage.add',
  'stage.removed': 'stage.remove',
  promoted: 'artifact.promote',
  received: 'artifact.receive',
} as const;

/** Enters an event in the promotion journal and in the repository's changes. */
export async function recordEvent(tx: Tx, event: NewEvent): Promise<void> {
  await tx
    .insertInto('promotionEvents')
    .values({ ...event, occurredAt: Date.now() })
    .execute();
  const action = CHANGE_OF_EVENT[event.action];
  recordChange(tx, { ...event, action, detail: event.stage ?? undefined });
}

export async function listEvents(
  db: Db,
  subject: { repository: string; artifactId?: string },
  { after, limit }: { after: string; limit: number },
): Promise<PromotionEvent[]> {
  const rows = await db
    .selectFrom('promotionEvents')
    .selectAll()
    .where((where) => where.and(subject))
    .where('sequence', '>', positionOf(after))
    .orderBy('sequence')
    .limit(limit)
    .execute();
  return rows.map((row) => ({
    ...row,
    sequence: String(row.sequence),
    occurredAt: timestamp(row.occurredAt),
  }));
}
