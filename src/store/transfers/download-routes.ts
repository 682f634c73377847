import { storeApi } from '../../contracts/store/api.js';
import { getArtifact } from '../catalog/artifacts.js';
import { findAssetFile } from '../catalog/assets.js';
import type { StoreContext } from '../context.js';
import { found } from '../errors.js';
import { handle } from '../http/handle.js';
import type { StoreRoute } from '../http/handle.js';
import { serveArtifact } from './download.js';

export function downloadRoutes(context: StoreContext): StoreRoute[] {
  const db = context.database.read;
  return [
    handle(storeApi.downloadArtifact, async (call) => {
      const artifact = await getArtifact(db, call.params.repository, call.params.id);
      return serveArtifact(context, call, artifact);
    }),

    handle(storeApi.downloadRawFile, async (call) => {
      const file = await findAssetFile(db, call.params.repository, call.params.assetPath);
      return serveArtifact(context, call, found(file));
    }),

    handle(storeApi.downloadAssetContent, async (call) => {
      const file = await findAssetFile(db, call.params.repository, call.query.path);
      return serveArtifact(context, call, found(file));
    }),
  ];
}
