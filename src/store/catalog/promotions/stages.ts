import type { Stage } from '../../../contracts/store/promotions.js';
import { timestamp } from '../../database.js';
import type { Db, Tx } from '../../database.js';
import { StoreError } from '../../errors.js';
import type { ArtifactKey } from '../artifacts.js';
import { addChoice, removeChoice } from '../packages/choices.js';
import { recordEvent } from './journal.js';
import type { PromotionTables } from './schema.js';

export const MAX_STAGES = 16;

function toStage(row: PromotionTables['stages']): Stage {
  const { artifactId, stage, promotedAt, actor, comment } = row;
  return { artifactId, stage, promotedAt: timestamp(promotedAt), actor, comment };
}

interface StageFilter {
  stage?: string;
  ids?: string[];
  after?: { artifactId: string; stage: string };
  limit: number;
}

/** By artifact, then by stage. */
export async function listStages(
  db: Db,
  repository: string,
  { stage, ids, after, limit }: StageFilter,
): Promise<Stage[]> {
  let query = db.selectFrom('stages').selectAll().where('repository', '=', repository);
  if (stage) query = query.where('stage', '=', stage);
  if (ids) query = query.where('artifactId', 'in', ids);
  if (after) {
    query = query
      .where('artifactId', '>=', after.artifactId)
      .where((where) => where('artifactId', '>', after.artifactId).or('stage', '>', after.stage));
  }
  const rows = await query.orderBy('artifactId').orderBy('stage').limit(limit).execute();
  return rows.map(toStage);
}

export function stagesOf(db: Db, { repository, artifactId }: ArtifactKey): Promise<Stage[]> {
  return listStages(db, repository, { ids: [artifactId], limit: MAX_STAGES });
}

/** A stage that is already held keeps its time and comment. */
export async function addStage(
  tx: Tx,
  artifact: ArtifactKey,
  { stage, comment, actor }: Pick<Stage, 'stage' | 'comment' | 'actor'>,
): Promise<Stage> {
  const held = await stagesOf(tx, artifact);
  const existing = held.find((entry) => entry.stage === stage);
  if (existing) return existing;
  if (held.length >= MAX_STAGES) throw new StoreError('stage_limit');

  const row = { ...artifact, stage, promotedAt: Date.now(), actor, comment };
  await tx.insertInto('stages').values(row).execute();
  addChoice(tx, row);
  await recordEvent(tx, { ...artifact, action: 'stage.added', stage, actor, comment });
  return toStage(row);
}

export async function removeStage(
  tx: Tx,
  artifact: ArtifactKey,
  { stage, actor }: Pick<Stage, 'stage' | 'actor'>,
): Promise<void> {
  const removed = await tx
    .deleteFrom('stages')
    .where((where) => where.and({ ...artifact, stage }))
    .returning('stage')
    .executeTakeFirst();
  if (!removed) return;
  removeChoice(tx, { ...artifact, stage });
  await recordEvent(tx, { ...artifact, action: 'stage.removed', stage, actor });
}
