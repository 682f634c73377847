import { createSha256 } from '#sdk-platform';
import type { ByteStream } from '../../contracts/operation.js';
import { ArkvoryClientError } from '../errors.js';
import type { ByteSource, Hasher, RequestBody } from '../platform/types.js';
import type { ProgressListener, TransferOptions } from './progress.js';

export function sizeOf(source: ByteSource): number {
  return source instanceof Uint8Array ? source.length : source.size;
}

export function sliceOf(source: ByteSource, start: number, end: number): ByteSource {
  return source instanceof Uint8Array ? source.subarray(start, end) : source.slice(start, end);
}

/** Keeps a local read error from passing as a network failure, which would be retried. */
async function* chunksOf(source: ByteSource): ByteStream {
  let count = 0;
  try {
    for await (const chunk of source instanceof Uint8Array ? [source] : source.stream()) {
      count += chunk.length;
      yield chunk;
    }
    if (count !== sizeOf(source)) throw new Error('Its size has changed.');
  } catch (cause) {
    const message = `Cannot read the file: ${(cause as Error).message}`;
    throw new ArkvoryClientError('source_unreadable', message, { cause });
  }
}

export function toRequestBody(source: ByteSource, onProgress?: ProgressListener): RequestBody {
  const total = sizeOf(source);
  return {
    size: total,
    stream: () => chunksOf(source),
    whole: source instanceof Uint8Array || source instanceof Blob ? source : undefined,
    onSent: (done) => onProgress?.({ phase: 'sending', done, total }),
  };
}

export async function hashAll(source: ByteSource, options: TransferOptions): Promise<Hasher> {
  const hasher = createSha256();
  const total = sizeOf(source);
  let done = 0;
  for await (const chunk of chunksOf(source)) {
    options.signal?.throwIfAborted();
    hasher.update(chunk);
    done += chunk.length;
    options.onProgress?.({ phase: 'hashing', done, total });
  }
  return hasher;
}

export async function sha256Of(source: ByteSource, options: TransferOptions): Promise<string> {
  return (await hashAll(source, options)).hex();
}
