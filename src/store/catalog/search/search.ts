import type { Db } from '../../database.js';
import { pageOf } from '../../http/paging.js';
import type { Paged } from '../../http/paging.js';
import { Candidates } from './candidates.js';
import type { SlotCache } from './candidates.js';
import { startPace } from './pace.js';
import { artifactsIn, BATCH_SIZE, lastIdIn, slotOf } from './slots.js';
import type { Annotated } from './slots.js';
import { matcherOf } from './terms.js';
import type { Filter } from './terms.js';

/** After this many a search answers with what it has, and a cursor to go on from. */
const MAX_BATCHES = 80;

interface Search extends Filter {
  repository: string;
  after?: string;
  limit: number;
}

/** Checks the index's candidates against the catalog, in the order of their ids. */
export async function searchArtifacts(
  db: Db,
  cache: SlotCache,
  search: Search,
): Promise<Paged<Annotated>> {
  const { repository, after = '', limit } = search;
  const candidates = new Candidates(db, cache, search);
  const matches = matcherOf(search);
  const pace = startPace();
  const items: Annotated[] = [];
  let from = after ? slotOf(after) : 0;
  for (let batch = 0; batch < MAX_BATCHES; batch++) {
    const slots = await candidates.batch(from);
    const artifacts = await artifactsIn(db, repository, slots);
    items.push(...artifacts.filter((artifact) => artifact.id > after && matches(artifact)));
    const done = items.length > limit || slots.length < BATCH_SIZE;
    if (done) return pageOf(items, limit, ({ id }) => id);
    from = slots.at(-1)! + 1;
    await pace();
  }
  return { items, next: lastIdIn(from - 1) };
}
