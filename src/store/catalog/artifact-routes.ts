import { storeApi } from '../../contracts/store/api.js';
import type { StoreContext } from '../context.js';
import { handle } from '../http/handle.js';
import type { StoreRoute } from '../http/handle.js';
import { getArtifact, toArtifact } from './artifacts.js';

export function artifactRoutes({ database }: StoreContext): StoreRoute[] {
  return [
    handle(storeApi.getArtifact, async ({ params }) =>
      toArtifact(await getArtifact(database.read, params.repository, params.id)),
    ),
  ];
}
