/** How the `artifact` components find the store and name a file in it. */
import { Type } from '@sinclair/typebox';
import { messageOf } from '../../base/errors.js';
import type { ArkvoryClient, Download } from '../../sdk/index.js';
import { OptionError, type Surroundings } from '../components/definition.js';

export interface ArtifactRef {
  repository: string;
  path: string;
  sha256: string | undefined;
}

export const RefOption = Type.String({ description: '`ark://REPOSITORY/PATH`.' });

export function parseRef(text: string, mayBePrefix = false): ArtifactRef {
  const match = /^ark:\/\/([a-z0-9][a-z0-9_-]{0,63})\/([^:]*?)(?:@sha256:([0-9a-fA-F]{64}))?$/.exec(
    text,
  );
  const [, repository, path = '', digest] = match ?? [];
  const segments = path.split('/').slice(0, mayBePrefix ? -1 : undefined);
  if (!repository || segments.some((segment) => ['', '.', '..'].includes(segment))) {
    throw new OptionError(
      ['ref'],
      'must be ark://REPOSITORY/PATH, which may end in @sha256: and 64 hex digits',
    );
  }
  return { repository, path, sha256: digest?.toLowerCase() };
}

/** Enough to ride out a restart of the store, and few enough that a wrong address soon shows. */
const RETRIES_WHEN_BOUNDED = 4;

/** A stream that runs without end waits out any outage. */
export async function storeClient(
  surroundings: Surroundings,
  isEndless: boolean,
): Promise<ArkvoryClient> {
  const { baseUrl, token } = await surroundings.store();
  const { ArkvoryClient } = await import('../../sdk/index.js');
  return new ArkvoryClient(baseUrl, () => token, {
    retries: isEndless ? Infinity : RETRIES_WHEN_BOUNDED,
    onRetry: (error) => surroundings.warn(`retrying a request to the store: ${messageOf(error)}`),
  });
}

/** A pinned reference finds its content among the path's revisions, even after the path moved on. */
export async function downloadRef(
  client: ArkvoryClient,
  ref: ArtifactRef,
  signal: AbortSignal,
): Promise<Download> {
  const { repository, path, sha256 } = ref;
  if (sha256 === undefined) return client.raw.download(repository, path, { signal });
  const { storeApi } = await import('../../sdk/index.js');
  const { artifacts } = client.inRepository(repository);
  for (let before: number | undefined; ;) {
    const query = { path, before };
    const page = await client.call(storeApi.getAssetHistory, {
      params: { repository },
      query,
      signal,
    });
    for (const { artifactId } of page.items) {
      const { descriptor } = await artifacts.get(artifactId, { signal });
      if (descriptor.sha256 === sha256) return artifacts.download(artifactId, { signal });
    }
    if (page.next === null) throw new Error(`no revision of it has the SHA-256 ${sha256}`);
    before = page.next;
  }
}
