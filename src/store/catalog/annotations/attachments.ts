import type { Attachment, AttachmentSet } from '../../../contracts/store/annotations.js';
import { timestamp } from '../../database.js';
import type { Db, Tx } from '../../database.js';
import { invalidField, StoreError } from '../../errors.js';
import { historyStart } from '../../http/paging.js';
import type { ArtifactKey } from '../artifacts.js';
import { recordChange } from '../changes.js';
import { foldCase } from '../fold-case.js';

/** From revision `start` back. */
export async function listAttachmentSets(
  db: Db,
  build: ArtifactKey,
  { start, limit }: { start: number; limit: number },
): Promise<AttachmentSet[]> {
  const rows = await db
    .selectFrom('attachmentSets')
    .select(['revision', 'items', 'actor', 'createdAt'])
    .where((where) => where.and(build))
    .where('revision', '<=', start)
    .orderBy('revision', 'desc')
    .limit(limit)
    .execute();
  return rows.map((row) => ({
    ...row,
    items: JSON.parse(row.items),
    createdAt: timestamp(row.createdAt),
  }));
}

export async function getAttachments(db: Db, build: ArtifactKey): Promise<AttachmentSet> {
  const [newest] = await listAttachmentSets(db, build, { start: historyStart({}), limit: 1 });
  return newest ?? { revision: 0, items: [], actor: null, createdAt: null };
}

function checkItems(build: ArtifactKey, items: Attachment[]): void {
  const names = items.map(({ name }) => foldCase(name));
  for (const [index, { name, artifactId }] of items.entries()) {
    const item = `/items/${index}`;
    if (name !== name.trim()) throw invalidField(`${item}/name`, 'format');
    if (names.indexOf(names[index]!) < index) throw invalidField(`${item}/name`, 'invalid');
    if (artifactId === build.artifactId) throw invalidField(`${item}/artifactId`, 'invalid');
  }
}

/** Keeps the attached artifacts from being deleted before the build is. */
async function holdAttached(tx: Tx, build: ArtifactKey, items: Attachment[]): Promise<void> {
  const { repository, artifactId: buildId } = build;
  const ids = items.map(({ artifactId }) => artifactId);
  const published = await tx
    .selectFrom('artifacts')
    .select('id')
    .where('repository', '=', repository)
    .where('id', 'in', ids)
    .execute();
  const missing = ids.findIndex((id) => !published.some((artifact) => artifact.id === id));
  if (missing >= 0) {
    throw new StoreError('not_found', {
      message: 'An attachment names no published artifact of this repository.',
      details: [{ field: `/items/${missing}/artifactId`, problem: 'invalid' }],
    });
  }
  await tx
    .insertInto('attachedArtifacts')
    .values(published.map(({ id }) => ({ repository, artifactId: id, buildId })))
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function replaceAttachments(
  tx: Tx,
  build: ArtifactKey,
  edit: { expectedRevision: number; items: Attachment[]; actor: string },
): Promise<AttachmentSet> {
  const { expectedRevision, items, actor } = edit;
  checkItems(build, items);
  const current = await getAttachments(tx, build);
  if (current.revision !== expectedRevision) throw new StoreError('revision_mismatch');
  if (items.length > 0) await holdAttached(tx, build, items);

  const revision = expectedRevision + 1;
  const createdAt = Date.now();
  await tx
    .insertInto('attachmentSets')
    .values({ ...build, revision, items: JSON.stringify(items), actor, createdAt })
    .execute();
  recordChange(tx, { ...build, action: 'attachments.replace', actor });
  return { revision, items, actor, createdAt: timestamp(createdAt) };
}
