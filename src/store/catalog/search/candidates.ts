import { LRUCache } from 'lru-cache';
import type { Db } from '../../database.js';
import { listBlocks, newestBlockId, readPages, readSlots } from './blocks.js';
import type { Block } from './blocks.js';
import { hasBit, pageOfTerm, positionsWith } from './postings.js';
import { queuedSlots } from './queue.js';
import { artifactsIn, BATCH_SIZE } from './slots.js';
import { sortByRarity, termsOfFilter } from './terms.js';
import type { Filter } from './terms.js';

/** A few terms usually leave little but matches, and then the rest need not be read. */
const TERMS_PER_BATCH = 4;
/** How many candidates are looked at to learn which terms would rule out the most. */
const SAMPLE_SIZE = 24;
/** Enough for the slots of four million artifacts. */
const SLOT_CACHE_BYTES = 16 * 2 ** 20;

/** The slots of blocks, which never change, by block. */
export type SlotCache = LRUCache<number, Uint32Array>;

export function createSlotCache(db: Db): SlotCache {
  return new LRUCache<number, Uint32Array>({
    maxSize: SLOT_CACHE_BYTES,
    sizeCalculation: (slots) => slots.byteLength + 1,
    fetchMethod: (block) => readSlots(db, block),
    ignoreFetchAbort: true,
  });
}

/** Clears the bits that `mask` lacks, and says whether any are left. */
function intersect(bitmap: Uint8Array, mask: Uint8Array): boolean {
  let left = 0;
  for (let index = 0; index < bitmap.length; index++) left |= bitmap[index]! &= mask[index]!;
  return left !== 0;
}

/** Keeps the `count` lowest of the distinct slots that it is offered. */
class Lowest {
  /** No slot above this can be among them. */
  bound = Infinity;
  #slots: number[] = [];

  constructor(private readonly count: number) {}

  offer(slot: number): void {
    if (slot < this.bound && this.#slots.push(slot) >= this.count * 2) this.sorted();
  }

  sorted(): number[] {
    this.#slots = [...Uint32Array.from(new Set(this.#slots)).sort().subarray(0, this.count)];
    this.bound = this.#slots[this.count - 1] ?? Infinity;
    return this.#slots;
  }
}

function offerLive(lowest: Lowest, live: Uint8Array, slots: Uint32Array, from: number): void {
  for (let start = 0; start < slots.length && slots[start]! < lowest.bound; start += 8) {
    const end = Math.min(start + 8, slots.length);
    if (live[start >> 3] === 0 || slots[end - 1]! < from) continue;
    for (let position = start; position < end; position++) {
      if (hasBit(live, position) && slots[position]! >= from) lowest.offer(slots[position]!);
    }
  }
}

/** The slots that may match one search. Each batch applies more terms, and so leaves fewer. */
export class Candidates {
  #terms: number[] = [];
  #queued: number[] = [];
  #blocks: Block[] = [];
  /** The newest block when the above were read. */
  #readAt: number | undefined;

  constructor(
    private readonly db: Db,
    private readonly cache: SlotCache,
    private readonly search: Filter & { repository: string },
  ) {}

  /** The first `BATCH_SIZE` slots, starting at `from`. */
  async batch(from: number): Promise<number[]> {
    for (;;) {
      if (this.#readAt === undefined) await this.#read();
      await this.#narrow(from);
      const slots = await this.#first(BATCH_SIZE, from);
      // A new block takes slots from others, where this batch may have looked for them in vain.
      if (this.#readAt === (await newestBlockId(this.db, this.search.repository))) return slots;
      this.#readAt = undefined;
    }
  }

  async #read(): Promise<void> {
    const { db, search } = this;
    this.#readAt = await newestBlockId(db, search.repository);
    this.#queued = await queuedSlots(db, search.repository, search);
    this.#blocks = await listBlocks(db, search.repository);
    this.#terms = termsOfFilter(search);
  }

  async #narrow(from: number): Promise<void> {
    const { repository } = this.search;
    if (this.#blocks.length > 0 && this.#terms.length > TERMS_PER_BATCH) {
      const sample = await this.#first(SAMPLE_SIZE, from);
      sortByRarity(this.#terms, await artifactsIn(this.db, repository, sample));
    }
    for (const term of this.#terms.splice(0, TERMS_PER_BATCH)) {
      if (this.#blocks.length === 0) return;
      const pages = await readPages(this.db, repository, pageOfTerm(term));
      this.#blocks = this.#blocks.filter(({ id, live }) => {
        const page = pages.get(id);
        const positions = page && positionsWith(term, page, live.length);
        return positions && intersect(live, positions);
      });
    }
  }

  async #first(count: number, from: number): Promise<number[]> {
    const lowest = new Lowest(count);
    for (const { id, live } of this.#blocks) {
      offerLive(lowest, live, await this.cache.forceFetch(id), from);
    }
    for (const slot of this.#queued) if (slot >= from) lowest.offer(slot);
    return lowest.sorted();
  }
}
