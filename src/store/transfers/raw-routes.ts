import { Answer } from '../../base/http/api.js';
import type { Call } from '../../base/http/api.js';
import { declaredLength } from '../../base/http/body.js';
import { storeApi } from '../../contracts/store/api.js';
import type { RawResult } from '../../contracts/store/assets.js';
import { FileName } from '../../contracts/store/values.js';
import { findAssetFile, pointAsset } from '../catalog/assets.js';
import type { AssetFile } from '../catalog/assets.js';
import { publish } from '../catalog/publish.js';
import type { StoreContext } from '../context.js';
import { invalidField, StoreError } from '../errors.js';
import { handle } from '../http/handle.js';
import type { StoreRoute } from '../http/handle.js';
import type { Caller } from '../identity/caller.js';
import { receiveContent } from './receive.js';

/** A smaller body is quicker to read and check than to leave on the connection. */
const MIN_SKIPPED_BYTES = 2 ** 20;

function answer(path: string, file: AssetFile, created: boolean): Answer<RawResult> {
  const artifact = { id: file.id, size: String(file.size), sha256: file.sha256 };
  return new Answer(created ? 201 : 200, { path, revision: file.revision, created, artifact });
}

async function putRawFile(
  context: StoreContext,
  call: Call<typeof storeApi.putRawFile, Caller>,
): Promise<Answer<RawResult>> {
  const { repository, assetPath: path } = call.params;
  const { actor } = call.caller;
  const name = path.slice(path.lastIndexOf('/') + 1);
  if (Array.from(name).length > FileName.maxLength!) throw invalidField('assetPath', 'length');
  const sha256 = call.headers['x-checksum-sha256']?.toLowerCase();
  const ifAbsent = call.headers['if-none-match'] === '*';

  const current = await findAssetFile(context.database.read, repository, path);
  if (current && ifAbsent) throw new StoreError('already_exists');
  const length = declaredLength(call.exchange.incoming);
  const declaredEqual = current && current.sha256 === sha256 && current.size === length;
  if (declaredEqual && current.size >= MIN_SKIPPED_BYTES) return answer(path, current, false);

  const { space, database } = context;
  // Bytes of the current size may turn out to be the current bytes, which take no room.
  if (length && length !== current?.size) await space.requireCapacityFor(database.read, length);

  return receiveContent(context, call, { sha256 }, async (content) => {
    if (content.sha256 === current?.sha256) return answer(path, current, false);
    await space.requireCapacityFor(database.read, content.size);
    return database.write(async (tx) => {
      const artifact = await publish(context, tx, { repository, content, name, actor });
      const expectedRevision = current?.revision ?? 0;
      const change = { repository, path, artifactId: artifact.id, expectedRevision, actor };
      const { revision } = pointAsset(tx, change, ifAbsent ? 'already_exists' : undefined);
      return answer(path, { ...artifact, revision }, true);
    });
  });
}

export function rawRoutes(context: StoreContext): StoreRoute[] {
  return [handle(storeApi.putRawFile, (call) => putRawFile(context, call))];
}
