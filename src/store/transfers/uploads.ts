import { randomUUID } from 'node:crypto';
import type { Selectable } from 'kysely';
import type { Descriptor, Upload } from '../../contracts/store/uploads.js';
import type { Content, Digest, Segment } from '../blobs/content.js';
import { countReservation } from '../blobs/space.js';
import { UPLOAD_LIFETIME_MS } from '../catalog/artifacts.js';
import { publish } from '../catalog/publish.js';
import type { StoreContext } from '../context.js';
import { prepare, timestamp } from '../database.js';
import type { Db, Tx } from '../database.js';
import { found, invalidField, StoreError } from '../errors.js';
import type { TransferTables } from './schema.js';

const EXPIRY_BATCH = 25;

export type UploadRow = Selectable<TransferTables['uploads']>;

export function toUpload({ id, repository, status, createdAt, descriptor }: UploadRow): Upload {
  return {
    id,
    repository,
    status,
    createdAt: timestamp(createdAt),
    expiresAt: timestamp(createdAt + UPLOAD_LIFETIME_MS),
    descriptor: JSON.parse(descriptor),
  };
}

function canonical({ name, size, sha256, labels, metadata }: Descriptor): string {
  const entries = Object.entries(metadata).sort(([a], [b]) => (a < b ? -1 : 1));
  return JSON.stringify({
    name,
    size,
    sha256,
    labels: [...new Set(labels)].sort(),
    metadata: Object.fromEntries(entries),
  });
}

export async function reserveUpload(
  { database, settings, space }: StoreContext,
  scope: Pick<UploadRow, 'owner' | 'repository' | 'idempotencyKey'>,
  declared: Descriptor,
): Promise<UploadRow> {
  const size = Number(declared.size);
  if (size > settings.maxObjectBytes) throw invalidField('/size', 'range');
  const descriptor = canonical(declared);
  return database.write(async (tx) => {
    const earlier = await tx
      .selectFrom('uploads')
      .selectAll()
      .where((where) => where.and(scope))
      .executeTakeFirst();
    if (earlier && earlier.descriptor !== descriptor) throw new StoreError('idempotency_mismatch');
    if (earlier) return earlier;

    // Whether the bytes fit is asked when they come: the disk may have grown by then.
    space.requireRoomFor(0);
    await space.requireCapacityFor(tx, size);
    countReservation(tx, size);
    const upload: UploadRow = {
      ...scope,
      id: randomUUID(),
      status: 'pending',
      descriptor,
      createdAt: Date.now(),
    };
    await tx.insertInto('uploads').values(upload).execute();
    return upload;
  });
}

export interface UploadKey {
  id: string;
  repository: string;
  owner: string;
}

const selectUpload = prepare((db, { id, repository, owner }: UploadKey) =>
  db
    .selectFrom('uploads')
    .selectAll()
    .where('id', '=', id)
    .where('repository', '=', repository)
    .where('owner', '=', owner),
);

const updateStatus = prepare((db, { id, status }: Pick<UploadRow, 'id' | 'status'>) =>
  db.updateTable('uploads').set({ status }).where('id', '=', id),
);

/** Another account's upload is as good as missing. */
export async function getUpload(db: Db, key: UploadKey): Promise<UploadRow> {
  return found(await db.first(selectUpload, key));
}

export function digestOf(upload: UploadRow): Digest {
  const { sha256, size } = JSON.parse(upload.descriptor) as Descriptor;
  return { sha256, size: Number(size) };
}

export function requireWritable({ status, createdAt }: UploadRow): void {
  if (status !== 'pending') throw new StoreError('upload_state');
  if (createdAt + UPLOAD_LIFETIME_MS <= Date.now()) throw new StoreError('upload_expired');
}

/** Takes a pending upload to a final state. Returns its parts, to be kept or dropped. */
export function endUpload(
  tx: Tx,
  upload: UploadRow,
  status: 'available' | 'cancelled',
): Promise<Segment[]> {
  const { id } = upload;
  tx.defer(updateStatus, { id, status });
  countReservation(tx, -digestOf(upload).size);
  return tx
    .deleteFrom('uploadParts')
    .where('uploadId', '=', id)
    .returning(['id', 'size'])
    .execute();
}

/** Publishes content that has been checked against the descriptor of an upload that has ended. */
export async function publishUpload(
  context: StoreContext,
  tx: Tx,
  { upload, content, actor }: { upload: UploadRow; content: Content; actor: string },
): Promise<UploadRow> {
  const { repository, descriptor } = toUpload(upload);
  const { name, labels, metadata } = descriptor;
  await publish(context, tx, { repository, content, name, labels, metadata, actor, upload });
  return { ...upload, status: 'available' };
}

/** Cancelling twice is no error, so that a lost answer can be asked for again. */
export function cancelUpload(
  { database, blobs }: StoreContext,
  key: UploadKey,
): Promise<UploadRow> {
  return database.write(async (tx) => {
    const upload = await getUpload(tx, key);
    if (upload.status === 'available') throw new StoreError('upload_state');
    if (upload.status === 'pending') blobs.drop(tx, await endUpload(tx, upload, 'cancelled'));
    return { ...upload, status: 'cancelled' };
  });
}

export async function cancelExpiredUploads(context: StoreContext): Promise<void> {
  while (!context.stopping.aborted) {
    const expired = await context.database.read
      .selectFrom('uploads')
      .select(['id', 'repository', 'owner'])
      .where('status', '=', 'pending')
      .where('createdAt', '<=', Date.now() - UPLOAD_LIFETIME_MS)
      .limit(EXPIRY_BATCH)
      .execute();
    if (expired.length === 0) return;
    await Promise.all(expired.map((key) => cancelUpload(context, key)));
  }
}
