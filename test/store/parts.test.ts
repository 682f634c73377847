import { randomBytes } from 'node:crypto';
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { eventually, expectRefusal, ownStore, sha256, sharedStore } from '../support/store.js';
import type { TestStore } from '../support/store.js';
import { contentOf, PART_BYTES, partOf, putPart } from '../support/transfers.js';

const store = sharedStore({
  keys: { other: { repositories: ['releases'], permissions: ['write'] } },
});
const complete = (upload: string, at = store) => at.request('POST', `${upload}/complete`);
const enqueue = (upload: string, at = store) => at.request('POST', `${upload}/complete-async`);

function expectJob(at: TestStore, id: string, fields: object) {
  return eventually(async () => {
    expect((await at.request('GET', `/api/v1/jobs/${id}`)).json).toMatchObject(fields);
  });
}

test('parts sent at once and out of order become the artifact without being copied', async () => {
  const bytes = randomBytes(2 * PART_BYTES + 5);
  const upload = await store.reserve(bytes);
  expect((await putPart(store, upload, 2, bytes)).status).toBe(204);
  expectRefusal(await complete(upload), 409, 'parts_incomplete');
  const answers = await Promise.all([1, 0, 1].map((index) => putPart(store, upload, index, bytes)));
  expect(answers.map(({ status }) => status)).toEqual([204, 204, 204]);

  const items = [0, 1, 2].map((index) => {
    const part = partOf(bytes, index);
    return { index, size: String(part.length), sha256: sha256(part) };
  });
  const list = async (query = '') => (await store.request('GET', `${upload}/parts${query}`)).json;
  expect(await list()).toEqual({ partBytes: PART_BYTES, items, next: null });
  expect((await list(`?after=${(await list('?limit=2')).next}`)).items).toEqual([items[2]]);

  const files = store.segmentFiles();
  const [first, second] = await Promise.all([complete(upload), complete(upload)]);
  expect([first.json.status, second.json]).toEqual(['available', first.json]);
  expect(store.segmentFiles()).toEqual(files);
  expect(sha256((await store.request('GET', contentOf(upload))).bytes)).toBe(sha256(bytes));
  const headers = { range: `bytes=${PART_BYTES - 2}-${PART_BYTES + 1}` };
  const across = await store.request('GET', contentOf(upload), { headers });
  expect(across.bytes).toEqual(bytes.subarray(PART_BYTES - 2, PART_BYTES + 2));

  expectRefusal(await putPart(store, upload, 2, bytes), 409, 'upload_state');
  expectRefusal(await store.request('DELETE', upload), 409, 'upload_state');
  expectRefusal(await enqueue(upload), 409, 'upload_state');
});

test('a wrong part is refused and leaves nothing', async () => {
  const bytes = randomBytes(100);
  const upload = await store.reserve(bytes);
  const files = store.segmentFiles();
  const headers = { 'x-content-sha256': sha256('other') };
  const wrongHash = await store.request('PUT', `${upload}/parts/0`, { body: bytes, headers });
  expectRefusal(wrongHash, 422, 'integrity_mismatch');
  expectRefusal(await putPart(store, upload, 0, bytes.subarray(1)), 422, 'integrity_mismatch');
  const pastTheEnd = await putPart(store, upload, 1, bytes);
  expectRefusal(pastTheEnd, 400, 'validation', [{ field: 'index', problem: 'range' }]);
  expect(store.segmentFiles()).toEqual(files);

  await putPart(store, upload, 0, bytes);
  expectRefusal(await putPart(store, upload, 0, randomBytes(100)), 409, 'part_mismatch');
  const whole = await store.request('PUT', `${upload}/content`, { body: bytes });
  expectRefusal(whole, 409, 'upload_state');
  await complete(upload);
  expect((await store.request('GET', contentOf(upload))).bytes).toEqual(bytes);
});

test('naming a stored digest with other parts gives nothing away', async () => {
  const secret = randomBytes(100);
  await store.request('PUT', `${await store.reserve(secret)}/content`, { body: secret });
  const upload = await store.reserve(secret);
  await putPart(store, upload, 0, randomBytes(100));
  expectRefusal(await complete(upload), 422, 'integrity_mismatch');
  const { json: job } = await enqueue(upload);
  await expectJob(store, job.id, {
    status: 'failed',
    errorCode: 'integrity_mismatch',
    attempts: 1,
  });
  expectRefusal(await store.request('GET', contentOf(upload)), 404, 'not_found');
});

test.each([
  [10_000 * PART_BYTES, PART_BYTES],
  [10_000 * PART_BYTES + 1, 2 * PART_BYTES],
  [6000 * 2 ** 30, 2 ** 30],
])('%i bytes go in parts of %i', async (size, partBytes) => {
  const upload = await store.reserve(Buffer.alloc(0), { size: String(size) });
  expect((await store.request('GET', `${upload}/parts`)).json.partBytes).toBe(partBytes);
  await store.request('DELETE', upload);
});

test('cancelled parts, and parts of content that is already stored, give their space back', async () => {
  const bytes = randomBytes(100_000);
  await store.request('PUT', `${await store.reserve(bytes)}/content`, { body: bytes });
  const files = store.segmentFiles();
  const [cancelled, repeated] = [await store.reserve(bytes), await store.reserve(bytes)];
  for (const upload of [cancelled, repeated]) await putPart(store, upload, 0, bytes);
  expect(store.segmentFiles()).toHaveLength(files.length + 2);

  expectRefusal(
    await store.request('DELETE', cancelled, { token: store.keys.other }),
    404,
    'not_found',
  );
  expect((await store.request('DELETE', cancelled)).json.status).toBe('cancelled');
  expect((await store.request('DELETE', cancelled)).status).toBe(200);
  expectRefusal(await complete(cancelled), 409, 'upload_state');
  await complete(repeated);
  await eventually(() => expect(store.segmentFiles()).toEqual(files));
  expect(sha256((await store.request('GET', contentOf(repeated))).bytes)).toBe(sha256(bytes));
});

test('an expired upload is cancelled and gives its space back', async () => {
  const own = await ownStore();
  const bytes = randomBytes(100);
  const upload = await own.reserve(bytes);
  await putPart(own, upload, 0, bytes);
  const catalog = new Sqlite(join(own.data, 'store/catalog.sqlite'));
  catalog.exec('update uploads set createdAt = createdAt - 7 * 24 * 3600 * 1000').close();
  expectRefusal(await complete(upload, own), 409, 'upload_expired');
  await own.stop();
  await own.start();
  await eventually(() => expect(own.segmentFiles()).toEqual([]));
  expect((await own.request('GET', upload)).json.status).toBe('cancelled');
});

test('an upload has one job, which only its owner sees and which can be queued again', async () => {
  const bytes = randomBytes(100);
  const upload = await store.reserve(bytes);
  const { status, json: job } = await enqueue(upload);
  expect([status, job.status]).toEqual([202, 'queued']);
  await expectJob(store, job.id, { status: 'failed', errorCode: 'parts_incomplete' });
  const token = store.keys.other;
  expectRefusal(await store.request('GET', `/api/v1/jobs/${job.id}`, { token }), 404, 'not_found');

  await putPart(store, upload, 0, bytes);
  expect((await enqueue(upload)).json.id).toBe(job.id);
  await expectJob(store, job.id, { status: 'completed', errorCode: null, generation: 2 });
  expect((await enqueue(upload)).json).toMatchObject({ id: job.id, status: 'completed' });
});

/** A job that waits to try again, because the file of a part is out of reach. */
async function stuckJob(own: TestStore) {
  const bytes = randomBytes(PART_BYTES + 1);
  const upload = await own.reserve(bytes);
  await putPart(own, upload, 1, bytes);
  const [file] = own.segmentFiles();
  renameSync(file!, `${file}.away`);
  await putPart(own, upload, 0, bytes);
  const { json: job } = await enqueue(upload, own);
  await expectJob(own, job.id, { status: 'queued', errorCode: 'internal' });
  return { bytes, upload, job, mend: () => renameSync(`${file}.away`, file!) };
}

test('a job outlasts a passing fault and kill -9', async () => {
  const own = await ownStore();
  const { bytes, upload, job, mend } = await stuckJob(own);
  await own.stop('SIGKILL');
  mend();
  await own.start();
  await expectJob(own, job.id, { status: 'completed' });
  expect(sha256((await own.request('GET', contentOf(upload))).bytes)).toBe(sha256(bytes));
});

test('a job ends with the key that queued it', async () => {
  const own = await ownStore();
  const { job, mend } = await stuckJob(own);
  await own.stop();
  mend();
  for (const name of ['keys.json', 'bootstrap-token.txt']) rmSync(join(own.data, 'config', name));
  await own.start();
  await expectJob(own, job.id, { status: 'failed', errorCode: 'credential_invalid' });
});
