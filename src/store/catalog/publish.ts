import { randomUUID } from 'node:crypto';
import type { Content, Digest } from '../blobs/content.js';
import type { StoreContext } from '../context.js';
import { prepare } from '../database.js';
import type { Tx } from '../database.js';
import type { ArtifactRow } from './artifacts.js';
import { recordChange } from './changes.js';
import { indexPublished } from './search/queue.js';

interface Publication {
  repository: string;
  /** New content, or just the digest of an artifact that the caller may read. */
  content: Content | Digest;
  name: string;
  labels?: readonly string[];
  metadata?: Readonly<Record<string, string>>;
  actor: string;
  /** The upload that this completes. The artifact takes its id. */
  upload?: { id: string; createdAt: number };
}

const insertArtifact = prepare((db, row: ArtifactRow) => {
  const { repository, id, name, size, sha256, labels, metadata, createdAt, publishedAt } = row;
  return db
    .insertInto('artifacts')
    .values({ repository, id, name, size, sha256, labels, metadata, createdAt, publishedAt });
});

/** The one way that an artifact comes to exist: its blob, its row and its journal entry. */
export async function publish(
  { blobs }: Pick<StoreContext, 'blobs'>,
  tx: Tx,
  { repository, content, name, labels = [], metadata = {}, actor, upload }: Publication,
): Promise<ArtifactRow> {
  if ('bytes' in content || 'segments' in content) await blobs.keep(tx, content);
  const publishedAt = Date.now();
  const artifact: ArtifactRow = {
    repository,
    id: upload?.id ?? randomUUID(),
    name,
    size: content.size,
    sha256: content.sha256,
    labels: JSON.stringify(labels),
    metadata: JSON.stringify(metadata),
    createdAt: upload?.createdAt ?? publishedAt,
    publishedAt,
  };
  tx.defer(insertArtifact, artifact);
  indexPublished(tx, artifact, { name, labels, metadata, collections: [] });
  recordChange(tx, { repository, action: 'artifact.publish', artifactId: artifact.id, actor });
  return artifact;
}
