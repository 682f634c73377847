import { Answer, whenAbandoned } from '../../base/http/api.js';
import { mediaType } from '../../base/http/body.js';
import { storeApi } from '../../contracts/store/api.js';
import { V1 } from '../../contracts/store/declare.js';
import { PART_LIMITS } from '../../contracts/store/discovery.js';
import type { StoreContext } from '../context.js';
import { StoreError } from '../errors.js';
import { handle } from '../http/handle.js';
import type { StoreRoute } from '../http/handle.js';
import { decodeCursor, encodeCursor, pageOf } from '../http/paging.js';
import { publicPath } from '../http/public-path.js';
import { holds } from '../identity/authorizer.js';
import type { Caller } from '../identity/caller.js';
import { CompletionJobs } from './completion-jobs.js';
import { Completion } from './completion.js';
import { listParts, partPlan, sizeOfPart, storePart } from './parts.js';
import { receiveContent, receivePart } from './receive.js';
import type { UploadCall } from './receive.js';
import {
  cancelExpiredUploads,
  cancelUpload,
  digestOf,
  endUpload,
  getUpload,
  publishUpload,
  requireWritable,
  reserveUpload,
  toUpload,
} from './uploads.js';
import type { UploadKey, UploadRow } from './uploads.js';

const EXPIRY_CHECK_MS = 10 * 60_000;

interface Addressed {
  caller: Caller;
  params: { repository: string; id: string };
}

function keyOf({ caller, params }: Addressed): UploadKey {
  return { id: params.id, repository: params.repository, owner: caller.owner };
}

async function putWholeFile(
  context: StoreContext,
  call: UploadCall,
  upload: UploadRow,
): Promise<UploadRow> {
  const { database } = context;
  const parts = await listParts(database.read, upload.id, { limit: 1 });
  if (parts.length > 0) throw new StoreError('upload_state');
  return receiveContent(context, call, digestOf(upload), (content) =>
    database.write(async (tx) => {
      // The state may have changed while the bytes arrived.
      requireWritable(await getUpload(tx, upload));
      const lateParts = await endUpload(tx, upload, 'available');
      if (lateParts.length > 0) throw new StoreError('upload_state');
      return publishUpload(context, tx, { upload, content, actor: call.caller.actor });
    }),
  );
}

export function uploadRoutes(context: StoreContext): StoreRoute[] {
  const db = context.database.read;
  const completion = new Completion(context);
  const jobs = new CompletionJobs(context, completion);
  context.background.repeat('expiring uploads', EXPIRY_CHECK_MS, () =>
    cancelExpiredUploads(context),
  );
  /** Uploads whose whole file is arriving. */
  const receiving = new Set<string>();

  async function uploadToWrite(call: Addressed & UploadCall): Promise<UploadRow> {
    // `curl -T` sends no media type, which HTTP allows to mean plain bytes.
    const type = mediaType(call.exchange.incoming) ?? 'application/octet-stream';
    if (type !== 'application/octet-stream') throw new StoreError('unsupported_media_type');
    const upload = await getUpload(db, keyOf(call));
    requireWritable(upload);
    return upload;
  }

  return [
    handle(storeApi.createUpload, async ({ caller, params: { repository }, headers, body }) => {
      const scope = { owner: caller.owner, repository, idempotencyKey: headers['idempotency-key'] };
      const upload = await reserveUpload(context, scope, body);
      const path = `${V1}/repositories/${repository}/uploads/${upload.id}`;
      return new Answer(201, toUpload(upload), { location: publicPath(context.settings, path) });
    }),

    handle(storeApi.getUpload, async (call) => toUpload(await getUpload(db, keyOf(call)))),

    handle(storeApi.cancelUpload, async (call) =>
      toUpload(await cancelUpload(context, keyOf(call))),
    ),

    handle(storeApi.putUploadContent, async (call) => {
      const upload = await uploadToWrite(call);
      if (receiving.has(upload.id)) throw new StoreError('busy');
      receiving.add(upload.id);
      try {
        return toUpload(await putWholeFile(context, call, upload));
      } finally {
        receiving.delete(upload.id);
      }
    }),

    handle(storeApi.putUploadPart, async (call) => {
      const upload = await uploadToWrite(call);
      if (receiving.has(upload.id)) throw new StoreError('busy');
      const { index } = call.params;
      const expected = {
        uploadId: upload.id,
        size: sizeOfPart(upload, index),
        sha256: call.headers['x-content-sha256'],
      };
      await receivePart(context, call, expected, (part) => storePart(context, upload, index, part));
      completion.follow(upload.id);
    }),

    handle(storeApi.listUploadParts, async (call) => {
      const upload = await getUpload(db, keyOf(call));
      const scope = ['parts', upload.id];
      const { after: cursor, limit = PART_LIMITS.maxParts } = call.query;
      const after = cursor === undefined ? undefined : Number(decodeCursor(scope, cursor));
      const rows = await listParts(db, upload.id, { after, limit: limit + 1 });
      const parts = rows.map(({ index, size, sha256 }) => ({ index, size: String(size), sha256 }));
      const page = pageOf(parts, limit, ({ index }) => encodeCursor(scope, String(index)));
      return { partBytes: partPlan(upload).partBytes, ...page };
    }),

    handle(storeApi.completeUpload, async (call) => {
      const signal = whenAbandoned(call.exchange);
      return toUpload(await completion.complete(keyOf(call), call.caller.actor, signal));
    }),

    handle(storeApi.enqueueCompletion, (call) => jobs.enqueue(call.caller, keyOf(call))),

    handle(storeApi.getCompletionJob, async ({ caller, params }) => {
      const job = await jobs.get(caller, params.id);
      const { actions } = storeApi.getCompletionJob.access;
      if (!holds(caller, job.repository, actions)) throw new StoreError('permission_missing');
      return job;
    }),
  ];
}
