// Makes a block of a queue. Afterwards each slot that has an artifact is live in exactly one block.
import { prepare } from '../../database.js';
import type { Db, StoreDatabase, Tx } from '../../database.js';
import { encodeSlots, listBlocks, readSlots } from './blocks.js';
import type { Block } from './blocks.js';
import { startPace } from './pace.js';
import type { Pace } from './pace.js';
import {
  bitmapOf,
  flipBit,
  hasBit,
  MAX_POSITIONS,
  PAGE_COUNT,
  pageOfTerm,
  PageWriter,
} from './postings.js';
import { weightOf } from './queue.js';
import type { SearchTables } from './schema.js';
import { artifactsIn, BATCH_SIZE, slotOf } from './slots.js';
import { termsOf } from './terms.js';

/** Larger blocks mean fewer pages for a search to read, but a longer queue. */
export const BLOCK_WEIGHT = 8192;
/** How much a new block may take over from older ones. A slot weighs at least 1. */
const MAX_ABSORBED_WEIGHT = MAX_POSITIONS - BLOCK_WEIGHT;

const insertPage = prepare((db, { block, page, bytes }: SearchTables['searchPages']) =>
  db.insertInto('searchPages').values({ block, page, bytes }),
);

const updateBlock = prepare((db, { id, live, liveCount }: Block) =>
  db.updateTable('searchBlocks').set({ live, liveCount }).where('id', '=', id),
);

const deleteBlock = prepare((db, { id }: Block) =>
  db.deleteFrom('searchBlocks').where('id', '=', id),
);

const deleteQueued = prepare((db, { repository, last }: { repository: string; last: number }) =>
  db.deleteFrom('searchQueue').where('repository', '=', repository).where('sequence', '<=', last),
);

/** Clears the block's bits for the queued slots. Both lists ascend. */
function supersede(block: Block, slots: Uint32Array, queued: Uint32Array): void {
  let next = 0;
  for (let position = 0; position < slots.length; position++) {
    while (next < queued.length && queued[next]! < slots[position]!) next++;
    if (next === queued.length) return;
    if (queued[next] === slots[position] && hasBit(block.live, position)) {
      flipBit(block.live, position);
      block.liveCount--;
    }
  }
}

/**
 * Returns the older blocks that change, and the slots of the new one. It absorbs blocks that are
 * under half full, so their number follows the live artifacts and not the repository's history.
 */
async function planBlock(
  db: Db,
  repository: string,
  queued: Uint32Array,
  pace: Pace,
): Promise<{ changed: Block[]; slots: number[] }> {
  const changed: Block[] = [];
  const absorbed: Uint32Array[] = [];
  let room = MAX_ABSORBED_WEIGHT;
  for (const block of await listBlocks(db, repository)) {
    const before = block.liveCount;
    const slots = await readSlots(db, block.id);
    supersede(block, slots, queued);
    const weight = block.liveCount * block.weightPerSlot;
    if (weight < BLOCK_WEIGHT / 2 && weight <= room) {
      absorbed.push(slots.filter((_, position) => hasBit(block.live, position)));
      room -= weight;
      block.liveCount = 0;
    }
    if (block.liveCount < before) changed.push(block);
    await pace();
  }
  const slots = Uint32Array.from([queued, ...absorbed].flatMap((list) => [...list]));
  return { changed, slots: [...slots.sort()] };
}

interface NewBlock {
  size: number;
  weight: number;
  pages: Uint8Array[];
}

/** Indexes what the slots hold now. Whatever changes after that is queued again. */
async function buildBlock(
  db: Db,
  repository: string,
  slots: number[],
  pace: Pace,
): Promise<NewBlock> {
  const writers = Array.from({ length: PAGE_COUNT }, () => new PageWriter());
  const occupied: number[] = [];
  let weight = 0;
  for (let start = 0; start < slots.length; start += BATCH_SIZE) {
    for (const artifact of await artifactsIn(
      db,
      repository,
      slots.slice(start, start + BATCH_SIZE),
    )) {
      const slot = slotOf(artifact.id);
      if (occupied.at(-1) !== slot) occupied.push(slot);
      for (const terms of termsOf(artifact)) {
        for (const term of terms) writers[pageOfTerm(term)]!.add(term, occupied.length - 1);
      }
      weight += weightOf(artifact);
      await pace();
    }
  }
  const pages = [];
  for (const writer of writers) {
    pages.push(writer.finish(occupied.length));
    await pace();
  }
  return { size: occupied.length, weight, pages: [...pages, encodeSlots(occupied)] };
}

async function insertBlock(
  tx: Tx,
  repository: string,
  { size, weight, pages }: NewBlock,
): Promise<void> {
  const live = bitmapOf(size, Array(size).keys());
  const { id: block } = await tx
    .insertInto('searchBlocks')
    .values({ repository, live, liveCount: size, weightPerSlot: Math.round(weight / size) })
    .returning('id')
    .executeTakeFirstOrThrow();
  for (const [page, bytes] of pages.entries()) tx.defer(insertPage, { block, page, bytes });
}

/** Seals a repository's queue up to the entry `last`. That is at most `BLOCK_WEIGHT` entries. */
export async function sealBlock(
  database: StoreDatabase,
  repository: string,
  last: number,
): Promise<void> {
  const db = database.read;
  const pace = startPace();
  const entries = await db
    .selectFrom('searchQueue')
    .select('slot')
    .where('repository', '=', repository)
    .where('sequence', '<=', last)
    .execute();
  const queued = Uint32Array.from(new Set(entries.map(({ slot }) => slot))).sort();
  const { changed, slots } = await planBlock(db, repository, queued, pace);
  const block = await buildBlock(db, repository, slots, pace);
  await database.write(async (tx) => {
    if (block.size > 0) await insertBlock(tx, repository, block);
    for (const older of changed) tx.defer(older.liveCount > 0 ? updateBlock : deleteBlock, older);
    tx.defer(deleteQueued, { repository, last });
  });
}
