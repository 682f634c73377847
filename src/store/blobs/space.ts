import { statfsSync } from 'node:fs';
import type { Layout } from '../layout.js';
import { prepare } from '../database.js';
import type { Db, Tx } from '../database.js';
import { StoreError } from '../errors.js';
import type { StoreSettings } from '../settings.js';
import type { Digest } from './content.js';

const selectUsage = prepare((db, _params: object) => db.selectFrom('usage').select('bytes'));

const addUsage = prepare((db, { size }: { size: number }) =>
  db.updateTable('usage').set((row) => ({ bytes: row('bytes', '+', size) })),
);

const addUsageIfNew = prepare((db, { sha256, size }: Digest) =>
  db
    .updateTable('usage')
    .set((row) => ({ bytes: row('bytes', '+', size) }))
    .where((row) =>
      row.not(row.exists(row.selectFrom('blobs').select('sha256').where('sha256', '=', sha256))),
    ),
);

/** Counts a reservation towards the capacity, or with a negative size takes it off again. */
export function countReservation(tx: Tx, size: number): void {
  tx.defer(addUsage, { size });
}

/** Call it before the blob's row is inserted. */
export function countBlob(tx: Tx, digest: Digest): void {
  tx.defer(addUsageIfNew, digest);
}

export async function usedBytes(db: Db): Promise<number> {
  return (await db.first(selectUsage, {}))!.bytes;
}

/** The two bounds on what the store takes in: the disk's reserve and the installation's capacity. */
export class Space {
  constructor(
    private readonly layout: Layout,
    private readonly settings: Pick<StoreSettings, 'reserveBytes' | 'capacityBytes'>,
  ) {}

  /** The system answers this from memory, sooner than the thread pool could be asked. */
  freeBytes(): number {
    const { bavail, bsize } = statfsSync(this.layout.store);
    return bavail * bsize;
  }

  hasRoomFor(bytes: number): boolean {
    const { reserveBytes } = this.settings;
    return reserveBytes === 0 || this.freeBytes() - bytes >= reserveBytes;
  }

  requireRoomFor(bytes: number): void {
    if (!this.hasRoomFor(bytes)) throw new StoreError('storage_full');
  }

  async requireCapacityFor(db: Db, bytes: number): Promise<void> {
    const isOver = (await usedBytes(db)) + bytes > this.settings.capacityBytes;
    if (isOver) throw new StoreError('catalog_limit');
  }
}
