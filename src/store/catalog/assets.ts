import type { Asset } from '../../contracts/store/assets.js';
import { prepare } from '../database.js';
import type { Db, Tx } from '../database.js';
import { StoreError } from '../errors.js';
import type { ArtifactFile } from './artifacts.js';
import { recordChange } from './changes.js';

export interface Location {
  repository: string;
  path: string;
}

/** A path's current revision and the artifact that it points to. */
export type AssetFile = ArtifactFile & { revision: number };

const selectAssetFile = prepare((db, { repository, path }: Location) =>
  db
    .selectFrom('assets')
    .innerJoin('artifacts', (join) =>
      join.onRef('artifacts.repository', '=', 'assets.repository').onRef('id', '=', 'artifactId'),
    )
    .select(['revision', 'id', 'name', 'size', 'sha256'])
    .where('assets.repository', '=', repository)
    .where('path', '=', path),
);

export function findAssetFile(
  db: Db,
  repository: string,
  path: string,
): Promise<AssetFile | undefined> {
  return db.lookUp(selectAssetFile, { repository, path });
}

/** The least text that sorts after everything starting with `prefix`, if there is one. */
function endOfPrefix(prefix: string): string | undefined {
  const points = Array.from(prefix, (character) => character.codePointAt(0)!);
  while (points.at(-1) === 0x10ffff) points.pop();
  const last = points.pop();
  if (last === undefined) return undefined;
  // The code points between these two are surrogates, which UTF-8 cannot hold.
  return String.fromCodePoint(...points, last === 0xd7ff ? 0xe000 : last + 1);
}

/** A range of the primary key, so its cost does not grow with the repository. */
export function listAssets(
  db: Db,
  repository: string,
  { prefix, after, limit }: { prefix: string; after: string | undefined; limit: number },
): Promise<Asset[]> {
  const end = endOfPrefix(prefix);
  return db
    .selectFrom('assets')
    .select(['path', 'revision', 'artifactId'])
    .where('repository', '=', repository)
    .where('path', after === undefined ? '>=' : '>', after ?? prefix)
    .$if(end !== undefined, (query) => query.where('path', '<', end!))
    .orderBy('path')
    .limit(limit)
    .execute();
}

interface AssetChange extends Location {
  artifactId: string;
  /** 0 creates the path. */
  expectedRevision: number;
  actor: string;
  /** The revision that this one restores. */
  sourceRevision?: number;
}

type NewRevision = Omit<AssetChange, 'sourceRevision'> & {
  revision: number;
  sourceRevision: number | null;
  createdAt: number;
};

const insertAsset = prepare((db, { repository, path, revision, artifactId }: NewRevision) =>
  db
    .insertInto('assets')
    .values({ repository, path, revision, artifactId })
    .onConflict((conflict) => conflict.doNothing()),
);

const updateAsset = prepare((db, row: NewRevision) =>
  db
    .updateTable('assets')
    .set({ revision: row.revision, artifactId: row.artifactId })
    .where('repository', '=', row.repository)
    .where('path', '=', row.path)
    .where('revision', '=', row.expectedRevision),
);

const insertRevision = prepare((db, row: NewRevision) => {
  const { repository, path, revision, artifactId, sourceRevision, actor, createdAt } = row;
  return db
    .insertInto('assetRevisions')
    .values({ repository, path, revision, artifactId, sourceRevision, actor, createdAt });
});

/** Appends a revision. The write fails with `conflict` unless the path is at the expected one. */
export function pointAsset(
  tx: Tx,
  change: AssetChange,
  conflict: 'revision_mismatch' | 'already_exists' = 'revision_mismatch',
): Asset {
  const { repository, path, artifactId, expectedRevision, actor, sourceRevision = null } = change;
  const revision = expectedRevision + 1;
  const row = { ...change, revision, sourceRevision, createdAt: Date.now() };
  tx.defer(expectedRevision === 0 ? insertAsset : updateAsset, row, () => new StoreError(conflict));
  tx.defer(insertRevision, row);
  const action = sourceRevision === null ? 'asset.replace' : 'asset.restore';
  recordChange(tx, { repository, action, artifactId, detail: path, actor });
  return { path, revision, artifactId };
}
