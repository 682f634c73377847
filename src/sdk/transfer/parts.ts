import { storeApi } from '../../contracts/store/api.js';
import { PART_LIMITS } from '../../contracts/store/discovery.js';
import type { Connection } from '../connection.js';
import { listing } from '../pages.js';
import type { ByteSource } from '../platform/types.js';
import { inParallel } from './parallel.js';
import type { TransferOptions } from './progress.js';
import { sha256Of, sizeOf, sliceOf } from './source.js';

export interface PartOptions extends TransferOptions {
  /** How many parts travel at a time. 4 unless given. */
  parallel?: number;
}

interface UploadParams {
  repository: string;
  id: string;
}

interface MissingPart {
  index: number;
  bytes: ByteSource;
}

export function needsParts(source: ByteSource): boolean {
  return sizeOf(source) > PART_LIMITS.partBytes;
}

async function findMissingParts(
  connection: Connection,
  params: UploadParams,
  source: ByteSource,
  signal?: AbortSignal,
): Promise<MissingPart[]> {
  let partBytes = 0;
  const storedParts = listing(async (after) => {
    const query = { after: after?.toString() };
    const page = await connection.call(storeApi.listUploadParts, { params, query, signal });
    partBytes = page.partBytes;
    return page;
  });
  const stored = new Set<number>();
  for await (const { index } of storedParts) stored.add(index);

  const size = sizeOf(source);
  return Array.from({ length: Math.ceil(size / partBytes) }, (_, index) => index)
    .filter((index) => !stored.has(index))
    .map((index) => {
      const start = index * partBytes;
      return { index, bytes: sliceOf(source, start, Math.min(start + partBytes, size)) };
    });
}

/** After a failure it asks the store again what is missing, so no stored part is sent twice. */
export async function sendParts(
  connection: Connection,
  params: UploadParams,
  source: ByteSource,
  { signal, onProgress, parallel = 4 }: PartOptions,
): Promise<void> {
  const total = sizeOf(source);
  const backoff = connection.backoff(signal);
  let done = 0;

  // While one part is being hashed, the others keep the network and the store busy.
  const sendPart = async ({ index, bytes }: MissingPart): Promise<void> => {
    let counted = 0;
    await connection.call(storeApi.putUploadPart, {
      params: { ...params, index },
      headers: { 'x-content-sha256': await sha256Of(bytes, { signal }) },
      body: bytes,
      signal,
      onProgress: (part) => {
        done += part.done - counted;
        counted = part.done;
        onProgress?.({ phase: 'sending', done, total });
      },
    });
    backoff.reset();
  };

  const sendAll = (missing: MissingPart[]): Promise<void> => {
    done = missing.reduce((rest, { bytes }) => rest - sizeOf(bytes), total);
    onProgress?.({ phase: 'sending', done, total });
    return inParallel(missing, parallel, sendPart);
  };

  const findMissing = (): Promise<MissingPart[]> =>
    findMissingParts(connection, params, source, signal);
  await backoff.reconcile(await findMissing(), sendAll, findMissing);
}
