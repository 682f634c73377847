import { Answer } from '../../../base/http/api.js';
import { storeApi } from '../../../contracts/store/api.js';
import type { Stage } from '../../../contracts/store/promotions.js';
import type { StoreContext } from '../../context.js';
import type { Db } from '../../database.js';
import { invalidField, StoreError } from '../../errors.js';
import { handle } from '../../http/handle.js';
import type { StoreRoute } from '../../http/handle.js';
import { pageOf } from '../../http/paging.js';
import type { Paged } from '../../http/paging.js';
import { holds } from '../../identity/authorizer.js';
import { getArtifact, keyOf } from '../artifacts.js';
import { listEvents } from './journal.js';
import { promote } from './promote.js';
import { addStage, listStages, MAX_STAGES, removeStage } from './stages.js';

async function stagePage(
  db: Db,
  repository: string,
  query: { stage?: string; ids?: string; after?: string; limit?: number },
): Promise<Paged<Stage>> {
  const { limit = MAX_STAGES } = query;
  const [artifactId, stage] = query.after?.split('/') ?? [];
  const rows = await listStages(db, repository, {
    stage: query.stage,
    ids: query.ids?.split(','),
    after: artifactId && stage ? { artifactId, stage } : undefined,
    limit: limit + 1,
  });
  return pageOf(rows, limit, (last) => `${last.artifactId}/${last.stage}`);
}

export function promotionRoutes(context: StoreContext): StoreRoute[] {
  const { database } = context;
  const db = database.read;
  return [
    handle(storeApi.listArtifactStages, async ({ params: { repository, id }, query }) => {
      await getArtifact(db, repository, id);
      return stagePage(db, repository, { ...query, ids: id });
    }),

    handle(storeApi.listStagedArtifacts, ({ params, query }) =>
      stagePage(db, params.repository, query),
    ),

    handle(storeApi.setArtifactStage, ({ caller: { actor }, params, body: { comment = null } }) =>
      database.write(async (tx) => {
        const artifact = keyOf(await getArtifact(tx, params.repository, params.id));
        return addStage(tx, artifact, { stage: params.stage, comment, actor });
      }),
    ),

    handle(storeApi.removeArtifactStage, ({ caller: { actor }, params }) =>
      database.write(async (tx) => {
        const artifact = keyOf(await getArtifact(tx, params.repository, params.id));
        await removeStage(tx, artifact, { stage: params.stage, actor });
      }),
    ),

    handle(storeApi.promoteArtifact, async ({ caller, params, body }) => {
      if (body.target === params.repository) throw invalidField('/target', 'invalid');
      const changed = body.mode === 'move' ? [body.target, params.repository] : [body.target];
      if (!changed.every((repository) => holds(caller, repository, ['artifact.promote']))) {
        throw new StoreError('permission_missing');
      }
      const request = { comment: null, ...body, source: keyOf(params), actor: caller.actor };
      const promotion = await database.write((tx) => promote(context, tx, request));
      return new Answer(promotion.created ? 201 : 200, promotion);
    }),

    handle(storeApi.listArtifactPromotions, async ({ params, query: { after, limit } }) => {
      const artifact = keyOf(await getArtifact(db, params.repository, params.id));
      const events = await listEvents(db, artifact, { after, limit: limit + 1 });
      return pageOf(events, limit, (last) => last.sequence);
    }),

    handle(storeApi.listRepositoryPromotions, async ({ params, query: { after, limit } }) => {
      const events = await listEvents(db, params, { after, limit: limit + 1 });
      return pageOf(events, limit, (last) => last.sequence);
    }),
  ];
}
