import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { openFileSource } from '../../src/base/file-source.js';
import type { Progress, Transport } from '../../src/sdk/index.js';
import { defaultTransport } from '../../src/sdk/platform/node.js';
import { scratchFolder } from '../support/cli.js';
import { sha256, sharedStore } from '../support/store.js';

const PART = 8 * 2 ** 20;
const store = sharedStore();
const threeParts = () => randomBytes(2 * PART + 1000);

/** A repository whose writes are noted. The first answer to each in `lose` never arrives. */
function watched(lose: string[] = []) {
  const writes: string[] = [];
  const transport: Transport = async (request) => {
    const response = await defaultTransport(request);
    if (request.method === 'GET') return response;
    const step = request.url.pathname.replace(/.*\/releases\/(uploads\/[^/]+\/)?/, '');
    writes.push(step);
    if (!lose.includes(step) || writes.indexOf(step) < writes.length - 1) return response;
    await buffer(response.body);
    throw new Error('connection reset');
  };
  const client = store.client(store.recoveryKey, { transport, retries: 2, retryDelayMs: 1 });
  return { writes, repository: client.inRepository('releases') };
}

async function digestAt(path: string) {
  return sha256(await buffer((await store.client().raw.download('releases', path)).body));
}

test('a large file goes to its path in parts, and lost answers repeat nothing', async () => {
  const bytes = threeParts();
  const file = join(scratchFolder(), 'file');
  writeFileSync(file, bytes);
  const { writes, repository } = watched(['parts/1', 'complete', 'asset']);
  const result = await repository.assets.put('large/a', await openFileSource(file));
  expect(result).toMatchObject({ revision: 1, created: true, artifact: { sha256: sha256(bytes) } });
  expect(writes.sort()).toEqual(['asset', 'complete', 'parts/0', 'parts/1', 'parts/2', 'uploads']);
  expect(await digestAt('large/a')).toBe(sha256(bytes));

  const again = watched();
  expect(await again.repository.assets.put('large/a', bytes)).toEqual({
    ...result,
    created: false,
  });
  await expect(
    again.repository.assets.put('large/a', bytes, { ifAbsent: true }),
  ).rejects.toMatchObject({ status: 409, reason: 'already_exists' });
  await expect(again.repository.assets.put('c:/large', bytes)).rejects.toThrow('not a valid path');
  expect(again.writes).toEqual([]);
});

test('a cancelled upload goes on under the same key, and reports its progress', async () => {
  const source = new Blob([threeParts()]);
  const abort = new AbortController();
  const stopped = watched().repository.uploads.send('a.bin', source, {
    idempotencyKey: 'again',
    parallel: 1,
    signal: abort.signal,
    onProgress: ({ phase, done }) => phase === 'sending' && done > PART && abort.abort(),
  });
  await expect(stopped).rejects.toMatchObject({ name: 'AbortError' });

  const { writes, repository } = watched();
  const progress: Progress[] = [];
  const upload = await repository.uploads.send('a.bin', source, {
    idempotencyKey: 'again',
    onProgress: (step) => progress.push(step),
  });
  expect(upload.status).toBe('available');
  expect(writes).not.toContain('parts/0');
  expect([...new Set(progress.map(({ phase }) => phase))]).toEqual([
    'hashing',
    'sending',
    'completing',
  ]);
  const sent = progress.filter(({ phase }) => phase === 'sending').map(({ done }) => done);
  expect(sent[0]).toBeGreaterThanOrEqual(PART);
  expect(sent.at(-1)).toBe(source.size);
});

test('a job completes the largest uploads, and its failure is thrown', async () => {
  const { writes, repository } = watched();
  const options = { completionJobBytes: PART };
  expect((await repository.uploads.send('a', threeParts(), options)).status).toBe('available');
  expect(writes.at(-1)).toBe('complete-async');
  await expect(
    repository.uploads.send('b', threeParts(), { ...options, sha256: sha256('other') }),
  ).rejects.toMatchObject({ status: 422, code: 'integrity_mismatch' });
  expect(writes.at(-1), 'the spoilt upload is cancelled').toMatch(/^uploads\/[\w-]+$/);
});

test('new labels on the same bytes make a new revision, and an empty file is a file', async () => {
  const { assets, artifacts } = watched().repository;
  const put = (labels: string[]) => assets.put('labelled', new Uint8Array(), { labels });
  expect(await put(['one'])).toMatchObject({ revision: 1, created: true });
  expect(await put(['one'])).toMatchObject({ revision: 1, created: false });
  const { revision, artifact } = await put(['two']);
  expect([revision, (await artifacts.get(artifact.id)).descriptor.labels]).toEqual([2, ['two']]);
  expect(await digestAt('labelled')).toBe(sha256(''));
});

test('a download goes on after bytes already held, unless the file has changed', async () => {
  const { assets } = watched().repository;
  await assets.put('held', new Blob(['first half, second half']));
  const resumeWith = (text: string) =>
    assets.download('held', {
      resume: { bytes: new Blob([text]), sha256: sha256('first half, second half') },
    });

  const resumed = await resumeWith('first half, ');
  expect([resumed.offset, String(await buffer(resumed.body))]).toEqual([12, 'second half']);
  await expect(buffer((await resumeWith('FIRST half, ')).body)).rejects.toThrow('SHA-256');

  await assets.put('held', new Blob(['something else altogether']));
  const anew = await resumeWith('first half, ');
  expect([anew.offset, String(await buffer(anew.body))]).toEqual([0, 'something else altogether']);
});
