import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ownStore, RELEASES } from '../support/store.js';

const FILES = 20_000;

async function inParallel(width: number, count: number, work: (index: number) => Promise<void>) {
  let next = 0;
  const lanes = Array.from({ length: width }, async () => {
    while (next < count) await work(next++);
  });
  await Promise.all(lanes);
}

test('the store stays under 200 MB through small files and gigabytes at once', async () => {
  const store = await ownStore({ env: { ARKVORY_ACCESS_LOG: 'false' } });
  const roundTrip = (folder: string, size: number) => async (index: number) => {
    const path = `${RELEASES}/raw/${folder}/${index}`;
    expect((await store.request('PUT', path, { body: randomBytes(size) })).status).toBe(201);
    expect((await store.request('GET', path)).bytes.length).toBe(size);
  };
  await Promise.all([
    inParallel(32, FILES, roundTrip('small', 4096)),
    inParallel(8, 64, roundTrip('large', 32 * 2 ** 20)),
  ]);

  const status = readFileSync(`/proc/${store.process.child.pid}/status`, 'utf8');
  const peakBytes = Number(/VmHWM:\s+(\d+) kB/.exec(status)![1]) * 1024;
  expect(peakBytes).toBeLessThan(200e6);
});
