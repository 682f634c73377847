import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import {
  eventually,
  expectRefusal,
  ownStore,
  RELEASES,
  sha256,
  sharedStore,
} from '../support/store.js';

const store = sharedStore({
  keys: { other: { repositories: ['releases', 'elsewhere'], permissions: ['write'] } },
});
const artifactOf = (upload: string) => upload.replace('/uploads/', '/artifacts/');
const put = (upload: string, body: Uint8Array) =>
  store.request('PUT', `${upload}/content`, { body });
const statusOf = async (upload: string) => (await store.request('GET', upload)).json.status;

test.each([0, 1, 65_536, 65_537, 5_000_000])(
  '%i bytes come back as they were sent',
  async (size) => {
    const bytes = randomBytes(size);
    const upload = await store.reserve(bytes, {
      labels: ['b', 'ä', 'a', 'b'],
      metadata: { k: 'v' },
    });
    expectRefusal(await store.request('GET', artifactOf(upload)), 404, 'not_found');
    const { json: published } = await put(upload, bytes);
    expect(published).toMatchObject({
      status: 'available',
      descriptor: { size: String(size), labels: ['a', 'b', 'ä'], metadata: { k: 'v' } },
    });
    expect((await store.request('GET', artifactOf(upload))).json).toEqual(published);
    const download = await store.request('GET', `${artifactOf(upload)}/content`);
    expect(sha256(download.bytes)).toBe(sha256(bytes));
    expectRefusal(await put(upload, bytes), 409, 'upload_state');
  },
);

test('an idempotency key stands for one descriptor of one caller', async () => {
  const create = (fields: object, token?: string) =>
    store.request('POST', `${RELEASES}/uploads`, {
      token,
      headers: { 'idempotency-key': 'build-1' },
      json: { name: 'a', size: '1', sha256: sha256('a'), ...fields },
    });
  const [first, again] = await Promise.all([
    create({ labels: ['x', 'y'], metadata: { a: '1', b: '2' } }),
    create({ labels: ['y', 'x'], metadata: { b: '2', a: '1' } }),
  ]);
  expect([again.status, again.json]).toEqual([201, first.json]);
  expectRefusal(await create({ name: 'b' }), 409, 'idempotency_mismatch');
  expect((await create({ name: 'b' }, store.keys.other)).status).toBe(201);
});

test('only its owner sees an upload, and only its repository has the artifact', async () => {
  const bytes = randomBytes(10);
  const upload = await store.reserve(bytes);
  const token = store.keys.other;
  expectRefusal(await store.request('GET', upload, { token }), 404, 'not_found');
  await put(upload, bytes);
  const elsewhere = `${artifactOf(upload).replace('releases', 'elsewhere')}/content`;
  expectRefusal(await store.request('GET', elsewhere, { token }), 404, 'not_found');
});

test.each([100, 300_000])('%i wrong bytes publish nothing and leave no file', async (size) => {
  const bytes = randomBytes(size);
  const upload = await store.reserve(bytes);
  const files = store.segmentFiles();
  expectRefusal(await put(upload, randomBytes(size)), 422, 'integrity_mismatch');
  expectRefusal(await put(upload, bytes.subarray(1)), 422, 'integrity_mismatch');
  const chunked = store.beginPut(`${upload}/content`);
  chunked.request.write(bytes);
  chunked.request.end('more');
  expect(await chunked.status).toBe(422);
  expect(await statusOf(upload)).toBe('pending');
  expect(store.segmentFiles()).toEqual(files);
  expect((await put(upload, bytes)).status).toBe(200);
});

test('a cut connection leaves no file, and the upload can be sent again', async () => {
  const bytes = randomBytes(400_000);
  const upload = await store.reserve(bytes);
  const before = store.segmentFiles().length;
  const { request } = store.beginPut(`${upload}/content`, { 'content-length': bytes.length });
  request.write(bytes.subarray(0, 200_000));
  await eventually(() => expect(store.segmentFiles()).toHaveLength(before + 1));
  const rival = await put(upload, bytes);
  expectRefusal(rival, 503, 'busy');
  expect([rival.headers['retry-after'], rival.json.retryAfterSeconds]).toEqual(['2', 2]);

  request.destroy();
  await eventually(() => expect(store.segmentFiles()).toHaveLength(before));
  expect(await statusOf(upload)).toBe('pending');
  await eventually(async () => expect((await put(upload, bytes)).status).toBe(200));
});

test('equal content sent at once is stored once', async () => {
  const before = store.segmentFiles().length;
  const same = randomBytes(100_000);
  const contents = [same, same, same, same, ...[1, 2, 3, 4].map(() => randomBytes(100_000))];
  const answers = await Promise.all(
    contents.map(async (bytes) => put(await store.reserve(bytes), bytes)),
  );
  expect(answers.map(({ status }) => status)).toEqual(Array(8).fill(200));
  expect(store.segmentFiles()).toHaveLength(before + 5);
});

test('a slow body completes, and only a stalled one times out', async () => {
  const impatient = await ownStore({ env: { ARKVORY_UPLOAD_IDLE_TIMEOUT_MS: '1500' } });
  const stalled = impatient.beginPut(`${RELEASES}/raw/stalled`);
  stalled.request.write('x');
  const slow = impatient.beginPut(`${RELEASES}/raw/slow`);
  for (let sent = 0; sent < 25; sent++) {
    slow.request.write('x');
    await sleep(100);
  }
  slow.request.end();
  expect([await slow.status, await stalled.status]).toEqual([201, undefined]);
});
