import type { Annotations } from '../../../contracts/store/annotations.js';
import type { Db, Tx } from '../../database.js';
import { StoreError } from '../../errors.js';
import { keyOf } from '../artifacts.js';
import type { ArtifactRow } from '../artifacts.js';
import { recordChange } from '../changes.js';
import { indexEdited } from '../search/queue.js';

/** Until its first edit, an artifact has what it was published with, as revision 0. */
export async function getAnnotations(db: Db, artifact: ArtifactRow): Promise<Annotations> {
  const edited = await db
    .selectFrom('annotations')
    .selectAll()
    .where((where) => where.and(keyOf(artifact)))
    .executeTakeFirst();
  const { labels, metadata } = edited ?? artifact;
  return {
    revision: edited?.revision ?? 0,
    labels: JSON.parse(labels),
    metadata: JSON.parse(metadata),
    collections: JSON.parse(edited?.collections ?? '[]'),
  };
}

interface Edit {
  expectedRevision: number;
  value: Partial<Omit<Annotations, 'revision'>>;
  actor: string;
}

export async function replaceAnnotations(
  tx: Tx,
  artifact: ArtifactRow,
  { expectedRevision, value, actor }: Edit,
): Promise<Annotations> {
  const current = await getAnnotations(tx, artifact);
  if (current.revision !== expectedRevision) throw new StoreError('revision_mismatch');
  const annotations = {
    revision: expectedRevision + 1,
    labels: [...new Set(value.labels)].sort(),
    metadata: value.metadata ?? {},
    collections: [...new Set(value.collections)].sort(),
  };
  const columns = {
    revision: annotations.revision,
    labels: JSON.stringify(annotations.labels),
    metadata: JSON.stringify(annotations.metadata),
    collections: JSON.stringify(annotations.collections),
  };
  await tx
    .insertInto('annotations')
    .values({ ...keyOf(artifact), ...columns })
    .onConflict((conflict) => conflict.columns(['repository', 'artifactId']).doUpdateSet(columns))
    .execute();
  indexEdited(tx, artifact, { name: artifact.name, ...annotations });
  recordChange(tx, { ...keyOf(artifact), action: 'annotations.replace', actor });
  return annotations;
}
