import { randomBytes } from 'node:crypto';
import { statfsSync } from 'node:fs';
import { get } from 'node:http';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import {
  eventually,
  expectRefusal,
  ownStore,
  RELEASES,
  sha256,
  sharedStore,
} from '../support/store.js';
import type { TestStore } from '../support/store.js';
import { PART_BYTES, partOf, putPart } from '../support/transfers.js';

const PLAIN = 256 * 1024;
const writer = { repositories: ['releases'], permissions: ['read', 'write'] };
const store = sharedStore({
  keys: { ann: writer, bob: writer },
  env: {
    ARKVORY_MAX_DOWNLOADS: '1',
    ARKVORY_MAX_REQUESTS: '10',
    ARKVORY_TRANSFER_QUEUE_LIMIT: '3',
    ARKVORY_TRANSFER_QUEUE_PER_PRINCIPAL: '2',
  },
});

const put = (at: TestStore, path: string, size: number, token?: string) =>
  at.request('PUT', `${RELEASES}/raw/${path}`, { body: randomBytes(size), token });
const transfers = async (at: TestStore) =>
  (await at.request('GET', '/health/ready')).json.transfers;

function expectAdmission(fields: object, direction = 'uploads', at = store) {
  return eventually(async () => {
    expect((await transfers(at))[direction].admission).toMatchObject(fields);
  });
}

/** A PUT that has sent all but its last byte. */
function hold(path: string, bytes: Buffer, headers = {}, at = store) {
  const { request, status } = at.beginPut(path, { 'content-length': bytes.length, ...headers });
  request.write(bytes.subarray(0, -1));
  onTestFinished(() => void request.destroy());
  return () => {
    request.end(bytes.subarray(-1));
    return status;
  };
}

function holdRaw(name: string, token = store.recoveryKey, at = store) {
  const headers = { authorization: `Bearer ${token}` };
  return hold(`${RELEASES}/raw/${name}`, randomBytes(PLAIN + 1), headers, at);
}

test('one caller may fill every slot, but a newcomer goes first and the queue is bounded', async () => {
  const { ann, bob } = store.keys;
  const running = [holdRaw('a1', ann), holdRaw('a2', ann)];
  await expectAdmission({ active: 2, waiting: 0 });
  const queued = [put(store, 'a3', PLAIN + 1, ann), put(store, 'a4', PLAIN + 1, ann)];
  await expectAdmission({ waiting: 2 });
  expectRefusal(await put(store, 'a5', PLAIN + 1, ann), 503, 'busy');
  const newcomer = holdRaw('b1', bob);
  await expectAdmission({ waiting: 3, rejected: 1 });
  expectRefusal(await put(store, 'b2', PLAIN + 1, bob), 503, 'busy');
  expect((await put(store, 'plain', PLAIN, ann)).status).toBe(201);
  const metrics = String((await store.request('GET', '/health/metrics')).bytes);
  expect(metrics).toContain('arkvory_transfer_active{direction="upload"} 2');
  expect(metrics).toContain('arkvory_transfer_queue_depth{direction="upload"} 3');

  expect(await running[0]!()).toBe(201);
  await expectAdmission({ active: 2, waiting: 2 });
  expect(await newcomer()).toBe(201);
  expect((await Promise.all(queued)).map(({ status }) => status)).toEqual([201, 201]);
  expect(await running[1]!()).toBe(201);
  await expectAdmission({ active: 0, waiting: 0 });
});

test('parts share a slot, and give it up between parts when another waits', async () => {
  const bytes = randomBytes(3 * PART_BYTES);
  const upload = await store.reserve(bytes);
  const files = store.segmentFiles().length;
  const parts = [0, 1].map((index) => {
    const part = partOf(bytes, index);
    return hold(`${upload}/parts/${index}`, part, { 'x-content-sha256': sha256(part) });
  });
  await eventually(() => expect(store.segmentFiles()).toHaveLength(files + 2));
  const neighbour = holdRaw('neighbour', store.keys.ann);
  await expectAdmission({ active: 2, waiting: 0 });
  const other = holdRaw('other', store.keys.bob);
  await expectAdmission({ waiting: 1 });
  const third = putPart(store, upload, 2, bytes);
  await expectAdmission({ waiting: 2 });

  expect(await Promise.all(parts.map((finish) => finish()))).toEqual([204, 204]);
  await expectAdmission({ active: 2, waiting: 1 });
  expect([await other(), (await third).status, await neighbour()]).toEqual([201, 204, 201]);
});

test('a body of unknown length takes a slot once it is large, and frees it when cut', async () => {
  const { request } = store.beginPut(`${RELEASES}/raw/chunked`);
  request.write(randomBytes(PLAIN + 1));
  await expectAdmission({ active: 1 });
  request.destroy();
  await expectAdmission({ active: 0 });
});

test('a download holds its slot until its reader leaves; HEAD and small ranges need none', async () => {
  await put(store, 'big', 32 * 2 ** 20);
  const path = `${RELEASES}/raw/big`;
  const headers = { authorization: `Bearer ${store.recoveryKey}` };
  const open = () =>
    get(store.url + path, { headers, agent: false }, () => {}).on('error', () => {});
  const reader = open();
  await expectAdmission({ active: 1 }, 'downloads');
  const impatient = open();
  await expectAdmission({ waiting: 1 }, 'downloads');
  impatient.destroy();
  await expectAdmission({ waiting: 0, cancelled: 1 }, 'downloads');
  expect((await store.request('HEAD', path)).status).toBe(200);
  const range = `bytes=-${PLAIN}`;
  expect((await store.request('GET', path, { headers: { range } })).status).toBe(206);

  const next = store.request('GET', path);
  await expectAdmission({ waiting: 1 }, 'downloads');
  reader.destroy();
  expect((await next).bytes.length).toBe(32 * 2 ** 20);
});

test('past the request limit only the probes are answered', async () => {
  const held = Array.from({ length: 10 }, (_, n) => hold(`${RELEASES}/raw/r${n}`, randomBytes(2)));
  await eventually(async () => {
    const { bytes } = await store.request('GET', '/health/metrics');
    expect(String(bytes)).toContain('arkvory_http_requests_in_flight 11');
  });
  expectRefusal(await store.request('GET', '/api/v1/auth/me'), 503, 'request_limit');
  await Promise.all(held.map((finish) => finish()));
  expect((await store.request('GET', '/api/v1/auth/me')).status).toBe(200);
});

test('waiting for a slot and sending a body can each be given a deadline', async () => {
  const own = await ownStore({
    env: {
      ARKVORY_MAX_UPLOADS: '1',
      ARKVORY_TRANSFER_QUEUE_TIMEOUT_MS: '20',
      ARKVORY_UPLOAD_IDLE_TIMEOUT_MS: '2000',
      ARKVORY_UPLOAD_DEADLINE_MS: '2000',
    },
  });
  const { request, status } = own.beginPut(`${RELEASES}/raw/endless`, { 'content-length': 1e6 });
  const trickle = setInterval(() => request.write('x'), 20);
  onTestFinished(() => clearInterval(trickle));
  await expectAdmission({ active: 1 }, 'uploads', own);
  expectRefusal(await put(own, 'late', PLAIN + 1), 503, 'busy');
  expect(await status).toBeUndefined();
  await expectAdmission({ active: 0, timedOut: 1 }, 'uploads', own);
});

test('rates hold transfers back without harming their bytes', async () => {
  const own = await ownStore({
    env: {
      ARKVORY_UPLOAD_BYTES_PER_SECOND: '65536',
      ARKVORY_DOWNLOAD_BYTES_PER_SECOND_PER_PRINCIPAL: '65536',
    },
  });
  const expectHeldBack = (direction: string) =>
    eventually(async () => expect((await transfers(own))[direction].bandwidth.waiting).toBe(1));
  const body = randomBytes(60_000);
  const sent = own.request('PUT', `${RELEASES}/raw/paced`, { body });
  await expectHeldBack('uploads');
  expect((await sent).status).toBe(201);
  const received = own.request('GET', `${RELEASES}/raw/paced`);
  await expectHeldBack('downloads');
  expect(sha256((await received).bytes)).toBe(sha256(body));
  expect(await transfers(own)).toMatchObject({
    uploads: { bandwidth: { bytesPerSecond: 65_536, grantedBytes: '60000' } },
    downloads: { bandwidth: { perPrincipalBytesPerSecond: 65_536, grantedBytes: '60000' } },
  });
});

test('capacity counts pending uploads and each content once, across restarts', async () => {
  const own = await ownStore({ env: { ARKVORY_CAPACITY_BYTES: '1000' } });
  const body = randomBytes(300);
  const pending = await own.reserve(randomBytes(400));
  await own.request('PUT', `${await own.reserve(body)}/content`, { body });
  expect((await own.request('PUT', `${RELEASES}/raw/same`, { body })).status).toBe(201);
  await own.stop();
  await own.start();
  await expect(own.reserve(randomBytes(301))).rejects.toThrow('507');
  expectRefusal(await put(own, 'over', 301), 507, 'catalog_limit');
  await own.request('DELETE', pending);
  expect((await put(own, 'fits', 700)).status).toBe(201);
});

test('the disk reserve refuses content, while reads and sign-in go on', async () => {
  const env = { ARKVORY_STORAGE_RESERVE_BYTES: '1' };
  const own = await ownStore({ env });
  await put(own, 'kept', 10);
  const { blocks, bsize } = statfsSync(tmpdir());
  const tooLong = own.beginPut(`${RELEASES}/raw/huge`, { 'content-length': blocks * bsize });
  tooLong.request.flushHeaders();
  expect(await tooLong.status).toBe(507);
  await own.stop('SIGKILL');

  env.ARKVORY_STORAGE_RESERVE_BYTES = String(blocks * bsize);
  await own.start();
  expectRefusal(await put(own, 'refused', 10), 507, 'storage_full');
  await expect(own.reserve(randomBytes(1))).rejects.toThrow('507');
  expect((await own.request('GET', '/health/ready')).json.writable).toBe(false);
  expect((await own.request('GET', `${RELEASES}/raw/kept`)).status).toBe(200);
  const json = { name: 'admin', password: own.adminPassword };
  expect((await own.request('POST', '/api/v1/auth/login', { json })).status).toBe(200);
});
