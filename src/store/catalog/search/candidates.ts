import { LRUCache } from 'lru-cache';
import type { Db } from '../../database.js';
import { listBlocks, readPages, readSlots } from './blocks.js';
import type { Block } from './blocks.js';
import { hasBit, pageOfTerm, positionsWith } from './postings.js';
import { queuedSlots } from './queue.js';
import type { Filter } from './terms.js';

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

/** The slots that may match one search. Each term that is applied leaves fewer. */
export class Candidates {
  private constructor(
    private readonly db: Db,
    private readonly repository: string,
    private readonly queued: number[],
    private blocks: Block[],
  ) {}

  static async open(db: Db, repository: string, filter: Filter): Promise<Candidates> {
    const queued = await queuedSlots(db, repository, filter);
    return new Candidates(db, repository, queued, await listBlocks(db, repository));
  }

  async require(term: number): Promise<void> {
    if (this.blocks.length === 0) return;
    const pages = await readPages(this.db, this.repository, pageOfTerm(term));
    this.blocks = this.blocks.filter(({ id, live }) => {
      const page = pages.get(id);
      const positions = page && positionsWith(term, page, live.length);
      return positions && intersect(live, positions);
    });
  }

  /** The first `count` slots, starting at `from`. */
  async first(count: number, from: number, cache: SlotCache): Promise<number[]> {
    const lowest = new Lowest(count);
    for (const { id, live } of this.blocks)
      offerLive(lowest, live, await cache.forceFetch(id), from);
    for (const slot of this.queued) if (slot >= from) lowest.offer(slot);
    return lowest.sorted();
  }
}
