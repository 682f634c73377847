import type { Db } from '../../database.js';
import { pageOf } from '../../http/paging.js';
import type { Paged } from '../../http/paging.js';
import { newestBlockId } from './blocks.js';
import { Candidates } from './candidates.js';
import type { SlotCache } from './candidates.js';
import { startPace } from './pace.js';
import { artifactsIn, BATCH_SIZE, lastIdIn, slotOf } from './slots.js';
import type { Annotated } from './slots.js';
import { matcherOf, sortByRarity, termsOfFilter } from './terms.js';
import type { Filter } from './terms.js';

/** A few terms usually leave little but matches, and then the rest need not be read. */
const TERMS_PER_ROUND = 4;
/** How many candidates are looked at to learn which terms would rule out the most. */
const SAMPLE_SIZE = 24;
/** After this many batches a search answers with what it has, and a cursor to go on from. */
const MAX_ROUNDS = 80;

interface Search extends Filter {
  repository: string;
  after?: string;
  limit: number;
}

/** Each round applies more terms, then checks the next batch of candidates. */
async function findMatches(db: Db, cache: SlotCache, search: Search): Promise<Paged<Annotated>> {
  const { repository, after = '', limit } = search;
  const candidates = await Candidates.open(db, repository, search);
  const terms = termsOfFilter(search);
  const matches = matcherOf(search);
  const pace = startPace();
  const items: Annotated[] = [];
  let from = after ? slotOf(after) : 0;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    if (terms.length > TERMS_PER_ROUND) {
      const sample = await candidates.first(SAMPLE_SIZE, from, cache);
      sortByRarity(terms, await artifactsIn(db, repository, sample));
    }
    for (const term of terms.splice(0, TERMS_PER_ROUND)) await candidates.require(term);
    const slots = await candidates.first(BATCH_SIZE, from, cache);
    const artifacts = await artifactsIn(db, repository, slots);
    items.push(...artifacts.filter((artifact) => artifact.id > after && matches(artifact)));
    if (items.length > limit || slots.length < BATCH_SIZE)
      return pageOf(items, limit, ({ id }) => id);
    from = slots.at(-1)! + 1;
    await pace();
  }
  return { items, next: lastIdIn(from - 1) };
}

export async function searchArtifacts(
  db: Db,
  cache: SlotCache,
  search: Search,
): Promise<Paged<Annotated>> {
  for (;;) {
    const before = await newestBlockId(db, search.repository);
    const page = await findMatches(db, cache, search);
    // A new block takes over slots from others, where this search may have looked for them in vain.
    if (before === (await newestBlockId(db, search.repository))) return page;
  }
}
