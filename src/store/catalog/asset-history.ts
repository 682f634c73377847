import type { Asset, AssetRevision } from '../../contracts/store/assets.js';
import { timestamp } from '../database.js';
import type { Db, Tx } from '../database.js';
import { found, StoreError } from '../errors.js';
import { findAssetFile, pointAsset } from './assets.js';
import type { Location } from './assets.js';
import { recordChange } from './changes.js';

interface Guarded extends Location {
  expectedRevision: number;
  actor: string;
}

/** From revision `start` back. */
export async function listAssetRevisions(
  db: Db,
  { repository, path }: Location,
  { start, limit }: { start: number; limit: number },
): Promise<AssetRevision[]> {
  const rows = await db
    .selectFrom('assetRevisions')
    .select(['path', 'revision', 'artifactId', 'actor', 'createdAt', 'sourceRevision'])
    .where((where) => where.and({ repository, path }))
    .where('revision', '<=', start)
    .orderBy('revision', 'desc')
    .limit(limit)
    .execute();
  return rows.map((row) => ({ ...row, createdAt: timestamp(row.createdAt) }));
}

export async function getAssetRevision(
  db: Db,
  location: Location,
  revision: number,
): Promise<AssetRevision> {
  const rows = await listAssetRevisions(db, location, { start: revision, limit: 1 });
  return found(rows.find((row) => row.revision === revision));
}

export async function restoreAsset(
  tx: Tx,
  change: Guarded & { sourceRevision: number },
): Promise<Asset> {
  const { artifactId } = await getAssetRevision(tx, change, change.sourceRevision);
  return pointAsset(tx, { ...change, artifactId });
}

/** The history goes too, so that it no longer holds its artifacts. */
export async function deleteAsset(tx: Tx, change: Guarded): Promise<void> {
  const { repository, path, expectedRevision, actor } = change;
  const { id, revision } = found(await findAssetFile(tx, repository, path));
  if (revision !== expectedRevision) throw new StoreError('revision_mismatch');
  for (const table of ['assets', 'assetRevisions'] as const) {
    await tx
      .deleteFrom(table)
      .where((where) => where.and({ repository, path }))
      .execute();
  }
  recordChange(tx, { repository, action: 'asset.delete', artifactId: id, detail: path, actor });
}
