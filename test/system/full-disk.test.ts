// The store runs in a mount namespace of its own, with a small tmpfs as its disk.
import { randomBytes } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventually, expectRefusal, ownStore, RELEASES, sha256 } from '../support/store.js';
import { contentOf, PART_BYTES, putPart } from '../support/transfers.js';

const ON_SMALL_DISK = `
  mkdir "$ARKVORY_DATA_DIR/store"
  mount -t tmpfs -o size=48m none "$ARKVORY_DATA_DIR/store"
  exec "$@"`;

async function storeOnSmallDisk(reserveBytes: number) {
  const store = await ownStore({
    under: ['unshare', '--map-root-user', '--mount', 'sh', '-ec', ON_SMALL_DISK, 'sh'],
    env: { ARKVORY_STORAGE_RESERVE_BYTES: String(reserveBytes) },
  });
  const acknowledged = new Map<string, string>();
  let count = 0;
  async function put(size: number) {
    const [path, body] = [`${RELEASES}/raw/${count++}`, randomBytes(size)];
    const answer = await store.request('PUT', path, { body });
    if (answer.status === 201) acknowledged.set(path, sha256(body));
    else expectRefusal(answer, 507, 'storage_full');
    if (answer.status !== 201) expect((await store.request('GET', path)).status).toBe(404);
    return answer.status;
  }
  async function fillWith(size: number) {
    while ((await put(size)) === 201);
  }
  async function expectNothingLost() {
    for (const [path, digest] of acknowledged) {
      expect(sha256((await store.request('GET', path)).bytes)).toBe(digest);
    }
  }
  return { store, put, fillWith, expectNothingLost };
}

test('a full disk gives 507, loses nothing, and heals when space comes back', async () => {
  const { store, put, fillWith, expectNothingLost } = await storeOnSmallDisk(0);
  const ballast = `/proc/${store.process.child.pid}/root${store.data}/store/ballast`;
  writeFileSync(ballast, Buffer.alloc(20 * 2 ** 20));
  const bytes = randomBytes(2 * PART_BYTES);
  const upload = await store.reserve(bytes);
  expect((await putPart(store, upload, 0, bytes)).status).toBe(204);

  await fillWith(3_000_000);
  expectRefusal(await putPart(store, upload, 1, bytes), 507, 'storage_full');
  await Promise.all([100_000, 60_000, 4096, 1].map(fillWith));
  await expectNothingLost();

  rmSync(ballast);
  expect((await putPart(store, upload, 1, bytes)).status).toBe(204);
  expect((await store.request('POST', `${upload}/complete`)).status).toBe(200);
  expect(sha256((await store.request('GET', contentOf(upload))).bytes)).toBe(sha256(bytes));
  expect(await put(4096)).toBe(201);
  await expectNothingLost();
});

test('the reserve stops an endless body, and a cancelled upload makes room', async () => {
  const { store, put, fillWith, expectNothingLost } = await storeOnSmallDisk(16 * 2 ** 20);
  const bytes = randomBytes(2 * PART_BYTES);
  const upload = await store.reserve(bytes);
  await putPart(store, upload, 0, bytes);
  const endless = store.beginPut(`${RELEASES}/raw/endless`);
  endless.request.write(Buffer.alloc(30 * 2 ** 20));
  expect(await endless.status).toBe(507);

  await fillWith(3_000_000);
  await store.request('DELETE', upload);
  await eventually(async () => expect(await put(3_000_000)).toBe(201));
  await expectNothingLost();
});
