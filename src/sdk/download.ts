import { createSha256 } from '#sdk-platform';
import type { ByteStream } from '../contracts/operation.js';
import { storeApi } from '../contracts/store/api.js';
import type { Connection } from './connection.js';
import { ArkvoryClientError, ArkvoryIntegrityError, ArkvoryNetworkError } from './errors.js';
import type { TransportResponse } from './platform/types.js';

export interface Download {
  artifactId: string;
  size: number;
  sha256: string;
  /**
   * Resumes after a cut connection. On a wrong SHA-256 it throws `ArkvoryIntegrityError` in place
   * of its last chunk. Read it once; to give it up unread, abort the call's signal.
   */
  body: ByteStream;
}

interface DownloadRequest {
  repository: string;
  /** Needed only where the answer does not name it. */
  artifactId?: string;
  signal?: AbortSignal;
  open: () => Promise<TransportResponse>;
}

export async function startDownload(
  connection: Connection,
  { repository, open, signal, ...request }: DownloadRequest,
): Promise<Download> {
  const backoff = connection.backoff(signal);
  const first = await backoff.run(open);
  const artifactId = request.artifactId ?? first.headers['x-arkvory-artifact-id'];
  const sha256 = /"sha256:([0-9a-f]{64})"/.exec(first.headers.etag ?? '')?.[1];
  const size = Number(first.headers['content-length']);
  if (!artifactId || !sha256 || !Number.isSafeInteger(size)) {
    const message = 'The download lacks its artifact id, its ETag or its length.';
    throw new ArkvoryClientError('invalid_response', message);
  }

  // By id, so that a path which has moved on meanwhile cannot mix two files.
  const resume = async (offset: number): Promise<ByteStream> => {
    const response = await connection.send(storeApi.downloadArtifact, {
      params: { repository, id: artifactId },
      headers: { range: `bytes=${offset}-`, 'if-range': `"sha256:${sha256}"` },
      signal,
    });
    return response.status === 206 ? response.body : skip(response.body, offset);
  };

  async function* resuming(): ByteStream {
    let received = 0;
    for (let attempt = 0; ; attempt++) {
      try {
        for await (const chunk of attempt === 0 ? first.body : await resume(received)) {
          received += chunk.length;
          backoff.reset();
          yield chunk;
        }
        if (received < size) throw new ArkvoryNetworkError('The download ended early.');
        return;
      } catch (error) {
        if (received >= size) return;
        await backoff.after(error);
      }
    }
  }

  return { artifactId, size, sha256, body: verified(resuming(), size, sha256) };
}

/** A proxy may answer a range with the whole file. */
async function* skip(body: ByteStream, count: number): ByteStream {
  for await (const chunk of body) {
    if (chunk.length > count) yield chunk.subarray(count);
    count = Math.max(0, count - chunk.length);
  }
}

async function* verified(body: ByteStream, size: number, sha256: string): ByteStream {
  const hasher = createSha256();
  let received = 0;
  let last: Uint8Array | undefined;
  for await (const chunk of body) {
    hasher.update(chunk);
    received += chunk.length;
    if (received < size) yield chunk;
    else last = chunk;
  }
  const actual = hasher.hex();
  if (actual !== sha256) {
    throw new ArkvoryIntegrityError(`The download has SHA-256 ${actual}, not ${sha256}.`);
  }
  if (last) yield last;
}
