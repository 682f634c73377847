import { storeApi } from '../../../contracts/store/api.js';
import type { StoreContext } from '../../context.js';
import { handle } from '../../http/handle.js';
import type { StoreRoute } from '../../http/handle.js';
import { historyStart, pageOf } from '../../http/paging.js';
import { getArtifact, keyOf } from '../artifacts.js';
import { getAnnotations, replaceAnnotations } from './annotations.js';
import { getAttachments, listAttachmentSets, replaceAttachments } from './attachments.js';

export function annotationRoutes({ database }: StoreContext): StoreRoute[] {
  const db = database.read;
  return [
    handle(storeApi.getAnnotations, async ({ params }) =>
      getAnnotations(db, await getArtifact(db, params.repository, params.id)),
    ),

    handle(storeApi.setAnnotations, ({ caller: { actor }, params, body }) =>
      database.write(async (tx) => {
        const artifact = await getArtifact(tx, params.repository, params.id);
        return replaceAnnotations(tx, artifact, { ...body, actor });
      }),
    ),

    handle(storeApi.getBuildAttachments, async ({ params }) =>
      getAttachments(db, keyOf(await getArtifact(db, params.repository, params.id))),
    ),

    handle(storeApi.replaceBuildAttachments, ({ caller: { actor }, params, body }) =>
      database.write(async (tx) => {
        const build = keyOf(await getArtifact(tx, params.repository, params.id));
        return replaceAttachments(tx, build, { ...body, actor });
      }),
    ),

    handle(storeApi.getBuildAttachmentHistory, async ({ params, query }) => {
      const build = keyOf(await getArtifact(db, params.repository, params.id));
      const range = { start: historyStart(query), limit: query.limit + 1 };
      const sets = await listAttachmentSets(db, build, range);
      return pageOf(sets, query.limit, (last) => last.revision);
    }),
  ];
}
