import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { eventually, expectRefusal, RELEASES, sha256, sharedStore } from '../support/store.js';

const store = sharedStore({ env: { ARKVORY_MAX_OBJECT_BYTES: '3000000' } });
const put = (path: string, body: string | Uint8Array, headers = {}) =>
  store.request('PUT', `${RELEASES}/raw/${path}`, { body, headers });
const read = async (path: string) =>
  String((await store.request('GET', `${RELEASES}/raw/${path}`)).bytes);

test('new bytes make a revision, and equal bytes do not', async () => {
  const first = await put('docs/a.json', 'one', { 'content-type': 'application/json' });
  expect([first.status, first.json]).toMatchObject([
    201,
    {
      path: 'docs/a.json',
      revision: 1,
      created: true,
      artifact: { size: '3', sha256: sha256('one') },
    },
  ]);
  const same = await put('docs/a.json', 'one');
  expect([same.status, same.json]).toEqual([200, { ...first.json, created: false }]);
  const { id } = (await put('docs/a.json', 'two')).json.artifact;

  const { assets, artifacts } = store.client().inRepository('releases');
  expect(await assets.get('docs/a.json')).toEqual({
    path: 'docs/a.json',
    revision: 2,
    artifactId: id,
  });
  expect((await artifacts.get(id)).descriptor.name).toBe('a.json');
  expect(await read('docs/a.json')).toBe('two');
});

test('a checksum and If-None-Match guard the path', async () => {
  const guard = { 'x-checksum-sha256': sha256('one').toUpperCase(), 'if-none-match': '*' };
  expect((await put('guarded', 'one', guard)).status).toBe(201);
  expectRefusal(await put('guarded', 'one', guard), 409, 'already_exists');
  expectRefusal(await put('guarded', 'two', { 'if-none-match': '"x"' }), 400, 'validation');
  expectRefusal(
    await put('guarded', 'two', { 'x-checksum-sha256': sha256('x') }),
    422,
    'integrity_mismatch',
  );
  expect(await read('guarded')).toBe('one');
});

test('a large file that is already there need not be sent', async () => {
  const bytes = randomBytes(2_000_000);
  await put('large', bytes);
  const headers = { 'content-length': bytes.length, 'x-checksum-sha256': sha256(bytes) };
  const { request, status } = store.beginPut(`${RELEASES}/raw/large`, headers);
  request.flushHeaders();
  expect(await status).toBe(200);
  request.destroy();
});

test.each([
  ['a new path', 'raced-new', undefined],
  ['an existing path', 'raced-old', 'old'],
])('the slower of two writers to %s changes nothing', async (_name, path, old) => {
  if (old) await put(path, old);
  const before = store.segmentFiles().length;
  const slow = store.beginPut(`${RELEASES}/raw/${path}`);
  slow.request.write(randomBytes(100_000));
  await eventually(() => expect(store.segmentFiles()).toHaveLength(before + 1));
  await put(path, 'quick');
  slow.request.end();
  expect(await slow.status).toBe(409);
  expect(await read(path)).toBe('quick');
  expect(store.segmentFiles()).toHaveLength(before);
});

test('a file past the size limit is refused, announced or not', async () => {
  const bytes = Buffer.alloc(3_000_001);
  expectRefusal(await put('huge', bytes), 413, 'body_too_large');
  const chunked = store.beginPut(`${RELEASES}/raw/huge`, { 'transfer-encoding': 'chunked' });
  chunked.request.end(bytes);
  expect(await chunked.status).toBe(413);
});

test.each(['', 'a//b', 'a/', 'a%5Cb', 'c:d', 'a%00', 'x'.repeat(241), `${'a/'.repeat(512)}a`])(
  'bad path %# is refused',
  async (path) => expectRefusal(await put(path, 'x'), 400, 'validation'),
);

test('paths are listed by a literal prefix, in UTF-8 byte order', async () => {
  const client = store.client();
  const listed = ['l/%_ #?+', 'l/B', 'l/a', 'l/a/b', 'l/é', 'l/\uff5e', 'l/😀'];
  for (const path of ['L/a', 'l0', ...listed.toReversed()]) {
    await client.raw.put('releases', path, new Blob([path]));
  }
  const { assets } = client.inRepository('releases');
  const first = await assets.page({ prefix: 'l/', limit: 4 });
  const second = await assets.page({ prefix: 'l/', limit: 3, after: first.next! });
  expect([...first.items, ...second.items].map(({ path }) => path)).toEqual(listed);
  expect(second.next).toBeNull();
  expect((await assets.page({ prefix: 'l/%' })).items).toHaveLength(1);
  await expect(assets.page({ prefix: 'l', after: first.next! })).rejects.toMatchObject({
    status: 400,
    details: [{ field: 'after', problem: 'invalid' }],
  });
});
