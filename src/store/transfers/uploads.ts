import { randomUUID } from 'node:crypto';
import type { Selectable } from 'kysely';
import type { Descriptor, Upload } from '../../contracts/store/uploads.js';
import type { Content } from '../blobs/content.js';
import { UPLOAD_LIFETIME_MS } from '../catalog/artifacts.js';
import { publish } from '../catalog/publish.js';
import type { StoreContext } from '../context.js';
import { timestamp } from '../database.js';
import type { Db, Tx } from '../database.js';
import { found, invalidField, StoreError } from '../errors.js';
import type { Caller } from '../identity/caller.js';
import type { TransferTables } from './schema.js';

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
  { database, settings }: StoreContext,
  scope: Pick<UploadRow, 'owner' | 'repository' | 'idempotencyKey'>,
  declared: Descriptor,
): Promise<UploadRow> {
  if (Number(declared.size) > settings.maxObjectBytes) throw invalidField('/size', 'range');
  const descriptor = canonical(declared);
  return database.write(async (tx) => {
    const earlier = await tx
      .selectFrom('uploads')
      .selectAll()
      .where((where) => where.and(scope))
      .executeTakeFirst();
    if (earlier && earlier.descriptor !== descriptor) throw new StoreError('idempotency_mismatch');
    if (earlier) return earlier;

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

/** Another account's upload is as good as missing. */
export async function getOwnUpload(
  db: Db,
  { owner }: Caller,
  { repository, id }: { repository: string; id: string },
): Promise<UploadRow> {
  const row = await db
    .selectFrom('uploads')
    .selectAll()
    .where((where) => where.and({ id, repository, owner }))
    .executeTakeFirst();
  return found(row);
}

export function requireWritable({ status, createdAt }: UploadRow): void {
  if (status !== 'pending') throw new StoreError('upload_state');
  if (createdAt + UPLOAD_LIFETIME_MS <= Date.now()) throw new StoreError('upload_expired');
}

/** Publishes content that has been checked against the upload's descriptor. */
export async function publishUpload(
  context: StoreContext,
  tx: Tx,
  caller: Caller,
  { upload, content }: { upload: UploadRow; content: Content },
): Promise<UploadRow> {
  // The state may have changed while the bytes arrived.
  requireWritable(await getOwnUpload(tx, caller, upload));
  await tx
    .updateTable('uploads')
    .set({ status: 'available' })
    .where('id', '=', upload.id)
    .execute();
  const { repository, descriptor } = toUpload(upload);
  const { name, labels, metadata } = descriptor;
  const { actor } = caller;
  await publish(context, tx, { repository, content, name, labels, metadata, actor, upload });
  return { ...upload, status: 'available' };
}
