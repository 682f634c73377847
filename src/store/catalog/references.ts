import type { Tx } from '../database.js';
import { getArtifact } from './artifacts.js';
import type { ArtifactKey } from './artifacts.js';
import { recordChange } from './changes.js';

/** Each owner has keys of its own, so nobody can lift another's protection. */
interface Reference extends ArtifactKey {
  owner: string;
  key: string;
}

export async function addReference(tx: Tx, reference: Reference, actor: string): Promise<void> {
  await getArtifact(tx, reference.repository, reference.artifactId);
  const added = await tx
    .insertInto('artifactReferences')
    .values(reference)
    .onConflict((conflict) => conflict.doNothing())
    .returning('key')
    .executeTakeFirst();
  if (added) recordChange(tx, { ...reference, action: 'reference.add', actor });
}

export async function removeReference(tx: Tx, reference: Reference, actor: string): Promise<void> {
  await getArtifact(tx, reference.repository, reference.artifactId);
  const removed = await tx
    .deleteFrom('artifactReferences')
    .where((where) => where.and(reference))
    .returning('key')
    .executeTakeFirst();
  if (removed) recordChange(tx, { ...reference, action: 'reference.remove', actor });
}
