import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { eventually, ownStore, RELEASES, sha256 } from '../support/store.js';
import { contentOf, PART_BYTES, putPart } from '../support/transfers.js';

test('after kill -9, what was acknowledged is whole and what was not has left no file', async () => {
  const store = await ownStore();
  /** Digests by the path to download from. */
  const acknowledged = new Map<string, string>();
  const inParts = new Map<string, { bytes: Buffer; acknowledgedParts: number[] }>();
  let rawCount = 0;

  async function writeRaw(size: number) {
    const [path, body] = [`${RELEASES}/raw/${rawCount++}`, randomBytes(size)];
    expect((await store.request('PUT', path, { body })).status).toBe(201);
    acknowledged.set(path, sha256(body));
  }
  async function writeWhole(size: number) {
    const body = randomBytes(size);
    const upload = await store.reserve(body);
    expect((await store.request('PUT', `${upload}/content`, { body })).status).toBe(200);
    acknowledged.set(contentOf(upload), sha256(body));
  }
  async function sendParts(upload: string, indexes: number[]) {
    const { bytes, acknowledgedParts } = inParts.get(upload)!;
    const sent = indexes.map(async (index) => {
      expect((await putPart(store, upload, index, bytes)).status).toBe(204);
      acknowledgedParts.push(index);
    });
    await Promise.all(sent);
    expect((await store.request('POST', `${upload}/complete`)).status).toBe(200);
    acknowledged.set(contentOf(upload), sha256(bytes));
    inParts.delete(upload);
  }
  async function writeInParts(size: number) {
    const bytes = randomBytes(size);
    const upload = await store.reserve(bytes);
    inParts.set(upload, { bytes, acknowledgedParts: [] });
    await sendParts(upload, [0, 1]);
  }
  async function repeat(write: (size: number) => Promise<void>, size: number) {
    for (;;) await write(size);
  }

  const unfinished = store.beginPut(`${RELEASES}/raw/unfinished`);
  unfinished.request.write(randomBytes(100_000));
  await eventually(() => expect(store.segmentFiles()).toHaveLength(1));

  for (let crash = 1; crash <= 3; crash++) {
    const ended = Promise.allSettled([
      ...[100, 4096, 100_000].flatMap((size) => [repeat(writeRaw, size), repeat(writeWhole, size)]),
      ...[1, 100_000].map((rest) => repeat(writeInParts, PART_BYTES + rest)),
    ]);
    const goal = acknowledged.size + 60 * crash;
    await eventually(() => {
      expect(acknowledged.size).toBeGreaterThan(goal);
      expect([...inParts.values()].flatMap((each) => each.acknowledgedParts)).not.toEqual([]);
    });
    await store.stop('SIGKILL');
    // Each writer ends on the broken connection, and on nothing else.
    for (const end of await ended) expect(end).toMatchObject({ reason: { name: 'TypeError' } });
    await store.start();

    for (const [upload, { acknowledgedParts }] of inParts) {
      const isPending = (await store.request('GET', upload)).json.status === 'pending';
      const unsent = [0, 1].filter((index) => !acknowledgedParts.includes(index));
      await sendParts(upload, isPending ? unsent : []);
    }
  }

  for (const [path, digest] of acknowledged) {
    expect(sha256((await store.request('GET', path)).bytes), path).toBe(digest);
  }
  // Writes whose answer was lost may be there too, and must then be whole as well.
  let files = 0;
  for (let query = ''; ;) {
    const { json: page } = await store.request('GET', `${RELEASES}/artifacts${query}`);
    for (const { id, descriptor } of page.items) {
      const { bytes } = await store.request('GET', `${RELEASES}/artifacts/${id}/content`);
      expect(sha256(bytes)).toBe(descriptor.sha256);
      if (bytes.length >= 100_000) files += Math.ceil(bytes.length / PART_BYTES);
    }
    if (page.next === null) break;
    query = `?after=${page.next}`;
  }
  expect(store.segmentFiles()).toHaveLength(files);
});
