import { createSha256 } from '#sdk-platform';
import type { ByteStream } from '../../contracts/operation.js';
import { storeApi } from '../../contracts/store/api.js';
import type { StoreOperation } from '../../contracts/store/declare.js';
import type { Connection } from '../connection.js';
import { ArkvoryClientError, ArkvoryIntegrityError, ArkvoryNetworkError } from '../errors.js';
import type { ByteSource, Hasher, TransportResponse } from '../platform/types.js';
import type { AnyInput } from '../request.js';
import type { ProgressListener, TransferOptions } from './progress.js';
import { hashAll, sizeOf } from './source.js';

export interface DownloadOptions extends TransferOptions {
  /** The start of the file, short of its end, and the SHA-256 that an earlier download named. */
  resume?: { bytes: ByteSource; sha256: string };
}

export interface Download {
  artifactId: string;
  size: number;
  sha256: string;
  /** Where `body` begins: after the bytes of `resume` if the file is still the same, else at 0. */
  offset: number;
  /**
   * Resumes after a cut connection. On a wrong SHA-256 it throws `ArkvoryIntegrityError` in place
   * of its last chunk. Read it once; to give it up unread, abort the call's signal.
   */
  body: ByteStream;
}

type About = Omit<Download, 'body'>;

interface Target extends Pick<AnyInput, 'query'> {
  params: { repository: string; id?: string };
}

function rangeFrom(offset: number, sha256: string): Record<string, string> {
  return { range: `bytes=${offset}-`, 'if-range': `"sha256:${sha256}"` };
}

function describe({ headers }: TransportResponse, offset: number, knownId?: string): About {
  const artifactId = knownId ?? headers['x-arkvory-artifact-id'];
  const sha256 = /"sha256:([0-9a-f]{64})"/.exec(headers.etag ?? '')?.[1];
  const size = offset + Number(headers['content-length']);
  if (!artifactId || !sha256 || !Number.isSafeInteger(size)) {
    const message = 'The download lacks its artifact id, its ETag or its length.';
    throw new ArkvoryClientError('invalid_response', message);
  }
  return { artifactId, size, sha256, offset };
}

export async function startDownload(
  connection: Connection,
  operation: StoreOperation,
  target: Target,
  options: DownloadOptions = {},
): Promise<Download> {
  const { signal, resume } = options;
  const held = resume ? sizeOf(resume.bytes) : 0;
  // Before the request, which the store would drop while a large file is being hashed.
  const heldHash = resume && held > 0 && (await hashAll(resume.bytes, options));
  const input = { ...target, headers: heldHash ? rangeFrom(held, resume.sha256) : {}, signal };
  const backoff = connection.backoff(signal);
  const first = await backoff.run(() => connection.send(operation, input));
  const continues = heldHash && first.status === 206;
  const about = describe(first, continues ? held : 0, target.params.id);

  // By id, so that a path which has moved on meanwhile cannot mix two files.
  const reopen = async (offset: number): Promise<ByteStream> => {
    const response = await connection.send(storeApi.downloadArtifact, {
      params: { repository: target.params.repository, id: about.artifactId },
      headers: rangeFrom(offset, about.sha256),
      signal,
    });
    return response.status === 206 ? response.body : skip(response.body, offset);
  };

  async function* resuming(): ByteStream {
    let received = about.offset;
    for (let attempt = 0; ; attempt++) {
      try {
        for await (const chunk of attempt === 0 ? first.body : await reopen(received)) {
          received += chunk.length;
          backoff.reset();
          yield chunk;
        }
        if (received < about.size) throw new ArkvoryNetworkError('The download ended early.');
        return;
      } catch (error) {
        if (received >= about.size) return;
        await backoff.after(error);
      }
    }
  }

  const hasher = continues ? heldHash : createSha256();
  return { ...about, body: verified(resuming(), about, hasher, options.onProgress) };
}

/** A proxy may answer a range with the whole file. */
async function* skip(body: ByteStream, count: number): ByteStream {
  for await (const chunk of body) {
    if (chunk.length > count) yield chunk.subarray(count);
    count = Math.max(0, count - chunk.length);
  }
}

async function* verified(
  body: ByteStream,
  { offset, size, sha256 }: About,
  hasher: Hasher,
  onProgress?: ProgressListener,
): ByteStream {
  let received = offset;
  let last: Uint8Array | undefined;
  for await (const chunk of body) {
    hasher.update(chunk);
    received += chunk.length;
    onProgress?.({ phase: 'receiving', done: received, total: size });
    if (received < size) yield chunk;
    else last = chunk;
  }
  const actual = hasher.hex();
  if (actual !== sha256) {
    throw new ArkvoryIntegrityError(`The download has SHA-256 ${actual}, not ${sha256}.`);
  }
  if (last) yield last;
}
