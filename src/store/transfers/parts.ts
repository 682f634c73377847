import type { Selectable } from 'kysely';
import { PART_LIMITS } from '../../contracts/store/discovery.js';
import type { Digest, Segment } from '../blobs/content.js';
import type { StoreContext } from '../context.js';
import { prepare } from '../database.js';
import type { Db } from '../database.js';
import { invalidField, StoreError } from '../errors.js';
import type { TransferTables } from './schema.js';
import { digestOf, getUpload, requireWritable } from './uploads.js';
import type { UploadRow } from './uploads.js';

type PartRow = Selectable<TransferTables['uploadParts']>;
type PartKey = Pick<PartRow, 'uploadId' | 'index'>;

const selectPart = prepare((db, { uploadId, index }: PartKey) =>
  db
    .selectFrom('uploadParts')
    .selectAll()
    .where('uploadId', '=', uploadId)
    .where('index', '=', index),
);

const insertPart = prepare((db, { uploadId, index, size, sha256, id }: PartRow) =>
  db.insertInto('uploadParts').values({ uploadId, index, size, sha256, id }),
);

/** How an upload is cut: into the smallest parts of which there are not too many. */
export function partPlan(upload: UploadRow): { size: number; partBytes: number; count: number } {
  const { size } = digestOf(upload);
  let { partBytes } = PART_LIMITS;
  while (size > partBytes * PART_LIMITS.maxParts) partBytes *= 2;
  return { size, partBytes, count: Math.ceil(size / partBytes) };
}

export function sizeOfPart(upload: UploadRow, index: number): number {
  const { size, partBytes, count } = partPlan(upload);
  if (index >= count) throw invalidField('index', 'range');
  return Math.min(partBytes, size - index * partBytes);
}

export function findPart(db: Db, key: PartKey): Promise<PartRow | undefined> {
  return db.first(selectPart, key);
}

export function listParts(
  db: Db,
  uploadId: string,
  { after = -1, limit = PART_LIMITS.maxParts } = {},
): Promise<PartRow[]> {
  return db
    .selectFrom('uploadParts')
    .selectAll()
    .where('uploadId', '=', uploadId)
    .where('index', '>', after)
    .orderBy('index')
    .limit(limit)
    .execute();
}

/** A stored part never changes: the same bytes again do nothing, and other bytes are refused. */
export function storePart(
  { database, blobs }: StoreContext,
  upload: UploadRow,
  index: number,
  segment: Segment & Digest,
): Promise<void> {
  const key = { uploadId: upload.id, index };
  return database.write(async (tx) => {
    // The state may have changed while the bytes arrived.
    requireWritable(await getUpload(tx, upload));
    const stored = await findPart(tx, key);
    if (stored && stored.sha256 !== segment.sha256) throw new StoreError('part_mismatch');
    if (stored) return;
    blobs.hold(tx, segment);
    tx.defer(insertPart, { ...key, ...segment });
  });
}
