import { storeApi } from '../../../contracts/store/api.js';
import type { SearchHit } from '../../../contracts/store/artifacts.js';
import type { StoreContext } from '../../context.js';
import { timestamp } from '../../database.js';
import type { Db } from '../../database.js';
import { invalidField } from '../../errors.js';
import { handle } from '../../http/handle.js';
import type { StoreRoute } from '../../http/handle.js';
import { listStages, MAX_STAGES } from '../promotions/stages.js';
import { createSlotCache } from './candidates.js';
import { searchArtifacts } from './search.js';
import type { Annotated } from './slots.js';

async function toHits(db: Db, repository: string, artifacts: Annotated[]): Promise<SearchHit[]> {
  if (artifacts.length === 0) return [];
  const ids = artifacts.map(({ id }) => id);
  const stages = await listStages(db, repository, { ids, limit: ids.length * MAX_STAGES });
  return artifacts.map(({ id, name, size, createdAt, publishedAt, labels }) => ({
    id,
    name,
    size: String(size),
    createdAt: timestamp(createdAt),
    publishedAt: timestamp(publishedAt),
    labels: [...labels],
    stages: stages.filter(({ artifactId }) => artifactId === id).map(({ stage }) => stage),
  }));
}

export function searchRoutes({ database }: StoreContext): StoreRoute[] {
  const db = database.read;
  const cache = createSlotCache(db);
  return [
    handle(storeApi.searchArtifacts, async ({ params: { repository }, query }) => {
      const { metadataKey, metadataValue } = query;
      if ((metadataKey === undefined) !== (metadataValue === undefined)) {
        throw invalidField(metadataKey ? 'metadataValue' : 'metadataKey', 'required');
      }
      const { items, next } = await searchArtifacts(db, cache, { ...query, repository });
      return { items: await toHits(db, repository, items), next };
    }),
  ];
}
