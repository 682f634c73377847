import { createHash, randomBytes } from 'node:crypto';
import { closeSync, openSync, readFileSync, readdirSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { start } from '../support/cli.js';
import { repoCliOf } from '../support/repo.js';
import { eventually, ownStore } from '../support/store.js';
import { PART_BYTES } from '../support/transfers.js';

const PARTS = (5 * 2 ** 30) / PART_BYTES;

/** Each part starts with bytes of its own. The rest is a hole, which costs no time to write. */
function writeSample(file: string) {
  const hash = createHash('sha256');
  const part = Buffer.alloc(PART_BYTES);
  const descriptor = openSync(file, 'w');
  for (let index = 0; index < PARTS; index++) {
    const length = randomBytes(4096).copy(part);
    writeSync(descriptor, part, 0, index < PARTS - 1 ? length : PART_BYTES, index * PART_BYTES);
    hash.update(part);
  }
  closeSync(descriptor);
  return hash.digest('hex');
}

/** The parts that the store has answered, by the log of `--verbose`. */
function partsIn(log: string) {
  return [...log.matchAll(/^PUT \S+\/parts\/(\d+) /gm)].map(([, index]) => Number(index));
}

test('5 GiB survive killing the client and the server, and no stored part is sent again', async () => {
  const store = await ownStore();
  const cli = repoCliOf(store);
  const digest = writeSample(join(cli.cwd, 'big.bin'));
  const peaks: number[] = [];
  const notePeakMemory = () => {
    const status = readFileSync(`/proc/${store.process.child.pid}/status`, 'utf8');
    peaks.push(Number(/VmHWM:\s*(\d+) kB/.exec(status)![1]) * 1024);
  };
  const uploadUntil = async (count: number) => {
    const running = cli.begin('upload big.bin --verbose');
    onTestFinished(() => void running.child.kill('SIGKILL'));
    const hasSent = () => expect(partsIn(running.output.stderr).length).toBeGreaterThan(count);
    await vi.waitFor(hasSent, { timeout: 240_000, interval: 100 });
    return running;
  };

  const first = await uploadUntil(PARTS / 4);
  first.child.kill('SIGKILL');
  await first.done;
  const state = readFileSync(join(cli.cwd, 'big.bin.arkvory-upload.json'), 'utf8');
  const { uploadId } = JSON.parse(state).saved;
  const storedParts = async () => {
    const { items } = await store.client().inRepository('releases').uploads.parts(uploadId);
    return items.map(({ index }) => index);
  };
  const beforeSecond = await storedParts();
  expect(beforeSecond.length).toBeGreaterThan(PARTS / 4);

  // This client stays alive. It is held still only while the test looks at the restarted store.
  const second = await uploadUntil(PARTS / 4);
  notePeakMemory();
  await store.stop('SIGKILL');
  await eventually(() => expect(second.output.stderr).toContain('Trying again'));
  second.child.kill('SIGSTOP');
  await store.start();
  const afterCrash = await storedParts();
  const logBeforeCrash = second.output.stderr;
  second.child.kill('SIGCONT');
  const { code, stdout, stderr } = await second.done;
  expect(code, stderr).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ id: uploadId, status: 'available' });

  const acknowledged = [...beforeSecond, ...partsIn(logBeforeCrash)];
  expect(new Set(acknowledged).size).toBe(acknowledged.length);
  expect(afterCrash).toEqual(expect.arrayContaining(acknowledged));
  const allParts = [...afterCrash, ...partsIn(stderr.slice(logBeforeCrash.length))];
  expect(allParts.sort((a, b) => a - b)).toEqual(
    Array.from({ length: PARTS }, (_, index) => index),
  );

  await cli.json(`download ${uploadId} copy.bin`);
  const copy = await start('openssl', ['dgst', '-sha256', 'copy.bin'], { cwd: cli.cwd }).done;
  expect(copy.stdout).toContain(digest);
  expect(readdirSync(cli.cwd).sort()).toEqual(['big.bin', 'copy.bin']);
  notePeakMemory();
  expect(Math.max(...peaks)).toBeLessThan(200e6);
});
