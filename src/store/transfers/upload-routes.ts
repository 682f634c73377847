import { Answer } from '../../base/http/api.js';
import { mediaType } from '../../base/http/body.js';
import { storeApi } from '../../contracts/store/api.js';
import { V1 } from '../../contracts/store/declare.js';
import type { Upload } from '../../contracts/store/uploads.js';
import type { StoreContext } from '../context.js';
import { StoreError } from '../errors.js';
import { handle } from '../http/handle.js';
import type { StoreRoute } from '../http/handle.js';
import { receiveContent } from './receive.js';
import type { UploadCall } from './receive.js';
import {
  getOwnUpload,
  publishUpload,
  requireWritable,
  reserveUpload,
  toUpload,
} from './uploads.js';
import type { UploadRow } from './uploads.js';

/** `curl -T` sends no media type, which HTTP allows to mean plain bytes. */
function requireOctetStream({ exchange }: UploadCall): void {
  const type = mediaType(exchange.incoming) ?? 'application/octet-stream';
  if (type !== 'application/octet-stream') throw new StoreError('unsupported_media_type');
}

async function putWholeFile(
  context: StoreContext,
  call: UploadCall,
  upload: UploadRow,
): Promise<Upload> {
  const { sha256, size } = toUpload(upload).descriptor;
  const published = await receiveContent(context, call, { sha256, size: Number(size) }, (content) =>
    context.database.write((tx) => publishUpload(context, tx, call.caller, { upload, content })),
  );
  return toUpload(published);
}

export function uploadRoutes(context: StoreContext): StoreRoute[] {
  const db = context.database.read;
  /** Uploads whose whole file is arriving. */
  const receiving = new Set<string>();

  return [
    handle(storeApi.createUpload, async ({ caller, params: { repository }, headers, body }) => {
      const scope = { owner: caller.owner, repository, idempotencyKey: headers['idempotency-key'] };
      const upload = await reserveUpload(context, scope, body);
      const location = `${V1}/repositories/${repository}/uploads/${upload.id}`;
      return new Answer(201, toUpload(upload), { location });
    }),

    handle(storeApi.getUpload, async ({ caller, params }) =>
      toUpload(await getOwnUpload(db, caller, params)),
    ),

    handle(storeApi.putUploadContent, async (call) => {
      requireOctetStream(call);
      const upload = await getOwnUpload(db, call.caller, call.params);
      requireWritable(upload);
      if (receiving.has(upload.id)) throw new StoreError('busy');
      receiving.add(upload.id);
      return putWholeFile(context, call, upload).finally(() => receiving.delete(upload.id));
    }),
  ];
}
