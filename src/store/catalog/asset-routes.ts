import { storeApi } from '../../contracts/store/api.js';
import type { StoreContext } from '../context.js';
import { found } from '../errors.js';
import { handle } from '../http/handle.js';
import type { StoreRoute } from '../http/handle.js';
import { decodeCursor, encodeCursor, pageOf } from '../http/paging.js';
import { findAssetFile, listAssets } from './assets.js';

export function assetRoutes({ database }: StoreContext): StoreRoute[] {
  return [
    handle(storeApi.getAsset, async ({ params, query: { path } }) => {
      const { revision, id } = found(await findAssetFile(database.read, params.repository, path));
      return { path, revision, artifactId: id };
    }),

    handle(storeApi.listAssetPage, async ({ params: { repository }, query }) => {
      const { prefix, limit } = query;
      const scope = ['assets', repository, prefix];
      const after = query.after && decodeCursor(scope, query.after);
      const rows = await listAssets(database.read, repository, { prefix, after, limit: limit + 1 });
      return pageOf(rows, limit, (last) => encodeCursor(scope, last.path));
    }),
  ];
}
