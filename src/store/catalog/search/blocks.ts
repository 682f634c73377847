import type { Selectable } from 'kysely';
import { prepare } from '../../database.js';
import type { Db } from '../../database.js';
import { PAGE_COUNT } from './postings.js';
import type { SearchTables } from './schema.js';

export type Block = Selectable<SearchTables['searchBlocks']>;

/** After the postings comes a page of the block's slots, ascending, as little-endian 32 bits. */
const SLOT_PAGE = PAGE_COUNT;

const selectBlocks = prepare((db, { repository }: { repository: string }) =>
  db.selectFrom('searchBlocks').selectAll().where('repository', '=', repository).orderBy('id'),
);

const selectNewest = prepare((db, { repository }: { repository: string }) =>
  db
    .selectFrom('searchBlocks')
    .select('id')
    .where('repository', '=', repository)
    .orderBy('id', 'desc')
    .limit(1),
);

const selectPages = prepare((db, { repository, page }: { repository: string; page: number }) =>
  db
    .selectFrom('searchBlocks')
    .innerJoin('searchPages', 'block', 'id')
    .select(['block', 'bytes'])
    .where((where) => where.and({ repository, page })),
);

const selectSlots = prepare((db, { block }: { block: number }) =>
  db
    .selectFrom('searchPages')
    .select('bytes')
    .where((where) => where.and({ block, page: SLOT_PAGE })),
);

export function listBlocks(db: Db, repository: string): Promise<Block[]> {
  return db.all(selectBlocks, { repository });
}

/** 0 if there is none. */
export async function newestBlockId(db: Db, repository: string): Promise<number> {
  return (await db.first(selectNewest, { repository }))?.id ?? 0;
}

/** The same page of each of a repository's blocks, by block. */
export async function readPages(
  db: Db,
  repository: string,
  page: number,
): Promise<Map<number, Uint8Array>> {
  const rows = await db.all(selectPages, { repository, page });
  return new Map(rows.map(({ block, bytes }) => [block, bytes]));
}

export function encodeSlots(slots: number[]): Uint8Array {
  const page = Buffer.alloc(slots.length * 4);
  for (const [position, slot] of slots.entries()) page.writeUInt32LE(slot, position * 4);
  return page;
}

/** Empty if the block has been dropped meanwhile. */
export async function readSlots(db: Db, block: number): Promise<Uint32Array> {
  const { bytes } = (await db.first(selectSlots, { block })) ?? { bytes: new Uint8Array() };
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const slots = new Uint32Array(bytes.length / 4);
  for (let position = 0; position < slots.length; position++) {
    slots[position] = view.getUint32(position * 4, true);
  }
  return slots;
}
