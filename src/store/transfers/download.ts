import type { OutgoingHttpHeaders } from 'node:http';
import { Answer, whenAbandoned } from '../../base/http/api.js';
import type { Exchange } from '../../base/http/api.js';
import type { ByteStream } from '../../contracts/operation.js';
import type { DownloadHeaders } from '../../contracts/store/downloads.js';
import type { ArtifactFile } from '../catalog/artifacts.js';
import type { StoreContext } from '../context.js';
import { StoreError } from '../errors.js';
import type { Caller } from '../identity/caller.js';
import { MAX_PLAIN_BYTES } from './limits.js';
import type { Direction } from './limits.js';
import { selectBytes } from './ranges.js';

interface DownloadCall {
  caller: Caller;
  headers: DownloadHeaders;
  exchange: Exchange;
}

/** RFC 8187 allows fewer bare characters than a URL does. */
function encodeFileName(name: string): string {
  const escape = (character: string): string =>
    `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(name).replace(/['()*]/g, escape);
}

/** Nothing is sent before the first chunk, so a refused slot can still be answered. */
async function* withinLimits(
  { admission, bandwidth }: Direction,
  { caller: { owner }, exchange }: DownloadCall,
  content: Uint8Array | ByteStream,
  length: number,
): ByteStream {
  const signal = whenAbandoned(exchange);
  const release = length > MAX_PLAIN_BYTES ? await admission.enter(owner, signal) : undefined;
  try {
    yield* bandwidth.pace(owner, content instanceof Uint8Array ? [content] : content, signal);
  } finally {
    release?.();
  }
}

/** Every route that answers with an artifact's bytes ends here. */
export async function serveArtifact(
  { blobs, transfers: { downloads } }: StoreContext,
  call: DownloadCall,
  artifact: ArtifactFile,
): Promise<Answer<ByteStream>> {
  const { size } = artifact;
  const etag = `"sha256:${artifact.sha256}"`;
  const headers: OutgoingHttpHeaders = {
    etag,
    'accept-ranges': 'bytes',
    'x-arkvory-artifact-id': artifact.id,
  };
  const method = call.exchange.incoming.method!;
  const selection = selectBytes(method, call.headers, { etag, size });
  if (selection.kind === 'not-modified') return new Answer<ByteStream>(304, undefined, headers);
  if (selection.kind === 'unsatisfiable') {
    headers['content-range'] = `bytes */${size}`;
    throw new StoreError('range_not_satisfiable', { headers });
  }

  const partial = selection.kind === 'range';
  const { start, end } = partial ? selection : { start: 0, end: size };
  if (partial) headers['content-range'] = `bytes ${start}-${end - 1}/${size}`;
  headers['content-type'] = 'application/octet-stream';
  headers['content-disposition'] = `attachment; filename*=UTF-8''${encodeFileName(artifact.name)}`;
  headers['content-length'] = end - start;
  const status = partial ? 206 : 200;
  if (method === 'HEAD') return new Answer<ByteStream>(status, undefined, headers);

  const content = await blobs.read(artifact, start, end);
  if (content instanceof Uint8Array && !downloads.bandwidth.limited) {
    downloads.bandwidth.count(content.length);
    return new Answer<ByteStream>(status, content, headers);
  }
  return new Answer(status, withinLimits(downloads, call, content, end - start), headers);
}
