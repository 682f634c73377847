import { randomBytes } from 'node:crypto';
import { rmSync, truncateSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { zip } from '../support/catalog.js';
import { eventually, expectRefusal, RELEASES, sha256, sharedStore } from '../support/store.js';

const store = sharedStore();

describe.each([1000, 2_500_000])('a package of about %i bytes', async (padding) => {
  const manifest = JSON.stringify({ name: `app-${padding}`, version: '1.0.0' });
  const bytes = await zip({ 'upack.json': manifest, padding: randomBytes(padding) });
  const size = bytes.length;
  const etag = `"sha256:${sha256(bytes)}"`;
  const path = encodeURIComponent(`${size} l'été.bin`);
  let routes: string[];

  beforeAll(async () => {
    const { json } = await store.request('PUT', `${RELEASES}/raw/${path}`, { body: bytes });
    await store.request('POST', `${RELEASES}/artifacts/${json.artifact.id}/package`);
    routes = [
      `artifacts/${json.artifact.id}/content`,
      `raw/${path}`,
      `asset/content?path=${path}`,
      `packages/content?name=app-${padding}`,
    ];
  });

  const onEveryRoute = (headers: Record<string, string>, method = 'GET') =>
    Promise.all(routes.map((route) => store.request(method, `${RELEASES}/${route}`, { headers })));

  test.each([
    ['bytes=0-0', 0, 1],
    ['bytes=10-19', 10, 20],
    ['bytes=7-', 7, size],
    ['bytes=-5', size - 5, size],
    ['bytes=5-99999999999999999999', 5, size],
    ['bytes=-99999999', 0, size],
  ])('%s is a part', async (range, start, end) => {
    for (const answer of await onEveryRoute({ range, 'if-range': etag })) {
      expect(answer.status).toBe(206);
      expect(answer.headers['content-range']).toBe(`bytes ${start}-${end - 1}/${size}`);
      expect(sha256(answer.bytes)).toBe(sha256(bytes.subarray(start, end)));
    }
  });

  test.each<Record<string, string>>([
    {},
    { range: 'bytes=0-1,5-6' },
    { range: 'bytes=9-3' },
    { range: 'bytes=-' },
    { range: 'lines=1-2' },
    { range: 'bytes=0-1', 'if-range': `W/${etag}` },
    { 'if-none-match': '"other"' },
  ])('%j is the whole', async (headers) => {
    for (const answer of await onEveryRoute(headers)) {
      expect([answer.status, sha256(answer.bytes)]).toEqual([200, sha256(bytes)]);
      expect(answer.headers).toMatchObject({
        etag,
        'accept-ranges': 'bytes',
        'content-type': 'application/octet-stream',
        'content-disposition': `attachment; filename*=UTF-8''${size}%20l%27%C3%A9t%C3%A9.bin`,
      });
    }
  });

  test.each([`bytes=${size}-`, 'bytes=-0'])('%s is out of range', async (range) => {
    for (const answer of await onEveryRoute({ range })) {
      expectRefusal(answer, 416, 'range_not_satisfiable');
      expect(answer.headers['content-range']).toBe(`bytes */${size}`);
    }
  });

  test.each([etag, `"a", W/${etag}`, '*'])('If-None-Match %s wins over a range', async (value) => {
    for (const answer of await onEveryRoute({ 'if-none-match': value, range: 'bytes=-0' })) {
      expect([answer.status, answer.headers.etag]).toEqual([304, etag]);
    }
  });

  test('HEAD ignores a range', async () => {
    for (const answer of await onEveryRoute({ range: 'bytes=0-1' }, 'HEAD')) {
      expect([answer.status, answer.headers['content-length']]).toEqual([200, String(size)]);
    }
  });
});

test('an empty file has no range', async () => {
  await store.request('PUT', `${RELEASES}/raw/empty`);
  const answer = await store.request('GET', `${RELEASES}/raw/empty`, {
    headers: { range: 'bytes=-1' },
  });
  expectRefusal(answer, 416, 'range_not_satisfiable');
});

test('a download that the client gives up ends on the server', async () => {
  await store.request('PUT', `${RELEASES}/raw/big`, { body: Buffer.alloc(30_000_000) });
  const download = await store.client().raw.download('releases', 'big');
  await download.body[Symbol.asyncIterator]().next();
  await download.body[Symbol.asyncIterator]().return!();
  await eventually(async () => {
    const metrics = await store.request('GET', '/health/metrics');
    expect(String(metrics.bytes)).toContain('arkvory_http_requests_in_flight 1\n');
  });
});

test('damaged content is never served as if it were whole', async () => {
  const before = store.segmentFiles();
  await store.request('PUT', `${RELEASES}/raw/damaged`, { body: randomBytes(200_000) });
  const file = store.segmentFiles().find((path) => !before.includes(path))!;
  truncateSync(file, 100_000);
  await expect(store.request('GET', `${RELEASES}/raw/damaged`)).rejects.toThrow('terminated');
  rmSync(file);
  expectRefusal(await store.request('GET', `${RELEASES}/raw/damaged`), 500, 'internal');
});
