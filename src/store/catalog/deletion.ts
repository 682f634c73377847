import type { Blocker, Deletion, DeletionCandidate } from '../../contracts/store/artifacts.js';
import { timestamp } from '../database.js';
import type { Db, Tx } from '../database.js';
import { getAnnotations } from './annotations/annotations.js';
import { findArtifact, keyOf } from './artifacts.js';
import type { ArtifactKey, ArtifactRow } from './artifacts.js';
import { recordChange } from './changes.js';
import { indexDeleted } from './search/queue.js';

/** A row in one of these tables holds the artifact that it names. */
const HOLDERS = [
  ['reference', 'artifactReferences'],
  ['asset_history', 'assetRevisions'],
  ['attachment_history', 'attachedArtifacts'],
  ['promotion_stage', 'stages'],
] as const;

/** The rows of these tables only describe an artifact, and go with it. */
const DESCRIPTIONS = ['annotations', 'attachmentSets', 'packageChoices', 'packages'] as const;

export async function blockersOf(db: Db, artifact: ArtifactKey): Promise<Blocker[]> {
  const blockers: Blocker[] = [];
  for (const [blocker, table] of HOLDERS) {
    const holder = await db
      .selectFrom(table)
      .select('artifactId')
      .where((where) => where.and(artifact))
      .limit(1)
      .executeTakeFirst();
    if (holder) blockers.push(blocker);
  }
  return blockers;
}

export async function inspectDeletion(db: Db, artifact: ArtifactRow): Promise<DeletionCandidate> {
  return {
    id: artifact.id,
    name: artifact.name,
    size: String(artifact.size),
    publishedAt: timestamp(artifact.publishedAt),
    annotationRevision: (await getAnnotations(db, artifact)).revision,
    blockers: await blockersOf(db, keyOf(artifact)),
  };
}

/** Removes an artifact that nothing holds. Its blob may be shared, and is left to the cleanup. */
export async function removeArtifact(tx: Tx, artifact: ArtifactRow, actor: string): Promise<void> {
  const { repository, id, size, sha256 } = artifact;
  const key = keyOf(artifact);
  for (const table of DESCRIPTIONS) {
    await tx
      .deleteFrom(table)
      .where((where) => where.and(key))
      .execute();
  }
  await tx
    .deleteFrom('attachedArtifacts')
    .where((where) => where.and({ repository, buildId: id }))
    .execute();
  await tx
    .deleteFrom('artifacts')
    .where((where) => where.and({ repository, id }))
    .execute();
  await tx
    .insertInto('deletedArtifacts')
    .values({ repository, id, size, sha256, deletedAt: Date.now() })
    .execute();
  // A client that repeats its upload must not be told that the artifact is there.
  await tx.updateTable('uploads').set({ status: 'cancelled' }).where('id', '=', id).execute();
  indexDeleted(tx, artifact);
  recordChange(tx, { ...key, action: 'artifact.delete', actor });
}

export async function deleteArtifact(
  tx: Tx,
  { repository, artifactId: id }: ArtifactKey,
  { expectedAnnotationRevision, actor }: { expectedAnnotationRevision: number; actor: string },
): Promise<Deletion> {
  const artifact = await findArtifact(tx, repository, id);
  if (!artifact) {
    const tombstone = await tx
      .selectFrom('deletedArtifacts')
      .select('id')
      .where((where) => where.and({ repository, id }))
      .executeTakeFirst();
    return { id, outcome: tombstone ? 'already_deleted' : 'not_found', blockers: [] };
  }
  const { annotationRevision, blockers } = await inspectDeletion(tx, artifact);
  if (annotationRevision !== expectedAnnotationRevision) {
    return { id, outcome: 'changed', blockers: [] };
  }
  if (blockers.length > 0) return { id, outcome: 'protected', blockers };
  await removeArtifact(tx, artifact, actor);
  return { id, outcome: 'deleted', blockers };
}
