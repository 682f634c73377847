import { randomBytes } from 'node:crypto';
import { openAsBlob, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { openFileSource } from '../../src/base/file-source.js';
import {
  ArkvoryClient,
  ArkvoryIntegrityError,
  ArkvoryNetworkError,
  storeApi,
} from '../../src/sdk/index.js';
import type { Transport } from '../../src/sdk/index.js';
import * as browser from '../../src/sdk/platform/browser.js';
import { defaultTransport } from '../../src/sdk/platform/node.js';
import { scratchFolder } from '../support/cli.js';
import { sha256, sharedStore } from '../support/store.js';

const store = sharedStore();
const clientVia = (transport: Transport) =>
  store.client(store.recoveryKey, { transport, retries: 2, retryDelayMs: 1 });

/** Every request reaches the store, but the first `count` answers are lost on the way back. */
function losingAnswers(count: number): Transport {
  return async (request) => {
    const response = await defaultTransport(request);
    if (count-- <= 0) return response;
    await buffer(response.body);
    throw new Error('connection reset');
  };
}

test.each([
  ['Node', defaultTransport],
  ['a browser', browser.defaultTransport],
])(
  'every kind of source goes up and comes back with the transport of %s',
  async (name, transport) => {
    const client = clientVia(transport);
    const file = join(scratchFolder(), 'file');
    const sources = [async (bytes) => bytes, () => openAsBlob(file), () => openFileSource(file)];
    for (const open of sources) {
      const bytes = randomBytes(1_500_000);
      writeFileSync(file, bytes);
      const { artifact } = await client.raw.put('releases', `${name}/100% ü?`, await open(bytes));
      const { body, ...about } = await client.raw.download('releases', `${name}/100% ü?`);
      const size = bytes.length;
      expect(about).toEqual({ artifactId: artifact.id, size, sha256: sha256(bytes), offset: 0 });
      expect(sha256(await buffer(body))).toBe(sha256(bytes));
    }
  },
);

test("the browser's hasher agrees with Node's", () => {
  const hasher = browser.createSha256();
  for (const text of ['ab', 'c']) hasher.update(Buffer.from(text));
  expect(hasher.hex()).toBe(sha256('abc'));
});

test.each([true, false])(
  'a cut download resumes the same artifact (ranges: %s)',
  async (ranges) => {
    const bytes = randomBytes(1_000_000);
    await store.client().raw.put('releases', 'moving', bytes);
    let cuts = ranges ? 4 : 1;
    const client = clientVia(async (request) => {
      if (!ranges) delete request.headers.range;
      const response = await defaultTransport(request);
      if (cuts-- <= 0) return response;
      async function* body() {
        for await (const chunk of response.body) {
          yield chunk;
          throw new Error('connection reset');
        }
      }
      return { ...response, body: body() };
    });
    const download = await client.raw.download('releases', 'moving');
    await store.client().raw.put('releases', 'moving', new Blob(['replaced']));
    expect(sha256(await buffer(download.body))).toBe(sha256(bytes));
    expect(cuts).toBeLessThan(0);
  },
);

test('bytes that rotted on the disk are an integrity error', async () => {
  const before = store.segmentFiles();
  const { artifact } = await store.client().raw.put('releases', 'rotten', randomBytes(100_000));
  writeFileSync(
    store.segmentFiles().find((file) => !before.includes(file))!,
    randomBytes(100_000),
  );
  const { body } = await store.client().inRepository('releases').artifacts.download(artifact.id);
  await expect(buffer(body)).rejects.toThrow(ArkvoryIntegrityError);
});

test('a lost answer is retried only as the retry class allows', async () => {
  const me = (lost: number) =>
    clientVia(losingAnswers(lost)).call(storeApi.getCurrentPrincipal, {});
  expect((await me(2)).id).toBe('bootstrap-owner');
  await expect(me(3)).rejects.toThrow(ArkvoryNetworkError);
  const login = clientVia(losingAnswers(1)).identity.login('admin', store.adminPassword);
  await expect(login).rejects.toThrow(ArkvoryNetworkError);

  const uploads = () => clientVia(losingAnswers(1)).inRepository('releases').uploads;
  const { id } = await uploads().create({ name: 'a', size: '1', sha256: sha256('a') }, 'key');
  expect((await uploads().putContent(id, new Blob(['a']))).status).toBe('available');
});

test('a refusal is reported as such, even while a large body is being sent', async () => {
  const client = store.client();
  await client.raw.put('releases', 'taken', new Blob(['a']));
  const put = client.call(storeApi.putRawFile, {
    params: { repository: 'releases', assetPath: 'taken' },
    headers: { 'if-none-match': '*' },
    body: new Blob([Buffer.alloc(30_000_000)]),
  });
  await expect(put).rejects.toMatchObject({
    name: 'ArkvoryHttpError',
    status: 409,
    code: 'conflict',
    reason: 'already_exists',
    requestId: expect.any(String),
  });
});

test('a file that shrinks while it is sent is not mistaken for a network failure', async () => {
  const file = join(scratchFolder(), 'file');
  writeFileSync(file, 'ten bytes.');
  const source = await openFileSource(file);
  writeFileSync(file, 'five.');
  const put = store.client().raw.put('releases', 'shrunk', source, { sha256: sha256('') });
  await expect(put).rejects.toMatchObject({ code: 'source_unreadable' });
});

test('a list is one page when awaited, and every item when looped over', async () => {
  const { assets } = store.client().inRepository('releases');
  const paths = ['paged/a', 'paged/b', 'paged/c'];
  for (const path of paths) await assets.put(path, new Blob([path]));
  const listing = assets.page({ prefix: 'paged/', limit: 2 });
  expect((await listing).items.map(({ path }) => path)).toEqual(['paged/a', 'paged/b']);
  const all: string[] = [];
  for await (const { path } of listing) all.push(path);
  expect(all).toEqual(paths);
});

test('a signal ends the wait before a retry', async () => {
  const abort = new AbortController();
  const client = store.client(store.recoveryKey, {
    transport: losingAnswers(1),
    retries: 1,
    retryDelayMs: 600_000,
    onRetry: () => abort.abort(new Error('enough')),
  });
  await expect(client.identity.me({ signal: abort.signal })).rejects.toThrow('enough');
});

test('the client keeps a base path, and refuses plain HTTP and paths that climb', async () => {
  const seen: string[] = [];
  const transport: Transport = (request) => {
    seen.push(request.url.pathname);
    return defaultTransport({ ...request, url: new URL(request.url.href.replace('/store/', '/')) });
  };
  const client = new ArkvoryClient(`${store.url}/store/`, () => store.recoveryKey, { transport });
  await client.identity.me();
  await expect(client.raw.download('releases', 'a/../b')).rejects.toThrow('segment');
  expect(seen).toEqual(['/store/api/v1/auth/me']);
  expect(() => new ArkvoryClient('http://store.example', () => '')).toThrow('https://');
});
