import { storeApi } from '../../contracts/store/api.js';
import type { Asset } from '../../contracts/store/assets.js';
import type { StoreContext } from '../context.js';
import type { Db } from '../database.js';
import { found, StoreError } from '../errors.js';
import { handle } from '../http/handle.js';
import type { StoreRoute } from '../http/handle.js';
import { decodeCursor, encodeCursor, historyStart, pageOf } from '../http/paging.js';
import type { Paged } from '../http/paging.js';
import { getArtifact } from './artifacts.js';
import {
  deleteAsset,
  getAssetRevision,
  listAssetRevisions,
  restoreAsset,
} from './asset-history.js';
import { findAssetFile, listAssets, pointAsset } from './assets.js';

const MAX_UNPAGED_PATHS = 1000;

async function assetPage(
  db: Db,
  repository: string,
  { prefix, after: cursor, limit }: { prefix: string; after?: string; limit: number },
): Promise<Paged<Asset>> {
  const scope = ['assets', repository, prefix];
  const after = cursor && decodeCursor(scope, cursor);
  const rows = await listAssets(db, repository, { prefix, after, limit: limit + 1 });
  return pageOf(rows, limit, (last) => encodeCursor(scope, last.path));
}

export function assetRoutes({ database }: StoreContext): StoreRoute[] {
  const db = database.read;
  return [
    handle(storeApi.listAssets, async ({ params, query }) => {
      const page = await assetPage(db, params.repository, { limit: MAX_UNPAGED_PATHS, ...query });
      if (query.limit || !page.next) return page;
      throw new StoreError('validation', {
        message: 'More than 1,000 paths match. Give a longer prefix, or a limit to get pages.',
        details: [{ field: 'prefix', problem: 'range' }],
      });
    }),

    handle(storeApi.listAssetPage, ({ params, query }) => assetPage(db, params.repository, query)),

    handle(storeApi.getAsset, async ({ params, query: { path } }) => {
      const { revision, id } = found(await findAssetFile(db, params.repository, path));
      return { path, revision, artifactId: id };
    }),

    handle(storeApi.setAsset, ({ caller: { actor }, params: { repository }, body }) =>
      database.write(async (tx) => {
        await getArtifact(tx, repository, body.artifactId);
        return pointAsset(tx, { ...body, repository, actor });
      }),
    ),

    handle(storeApi.deleteAsset, ({ caller: { actor }, params: { repository }, body }) =>
      database.write((tx) => deleteAsset(tx, { ...body, repository, actor })),
    ),

    handle(storeApi.getAssetHistory, async ({ params: { repository }, query }) => {
      const { path, limit } = query;
      found(await findAssetFile(db, repository, path));
      const range = { start: historyStart(query), limit: limit + 1 };
      const rows = await listAssetRevisions(db, { repository, path }, range);
      return pageOf(rows, limit, (last) => last.revision);
    }),

    handle(storeApi.getAssetRevision, ({ params: { repository }, query: { path, revision } }) =>
      getAssetRevision(db, { repository, path }, revision),
    ),

    handle(storeApi.restoreAsset, ({ caller: { actor }, params: { repository }, body }) =>
      database.write((tx) => restoreAsset(tx, { ...body, repository, actor })),
    ),
  ];
}
