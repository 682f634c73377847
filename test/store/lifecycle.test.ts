import { randomBytes } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { arkline, scratchFolder } from '../support/cli.js';
import { eventually, expectRefusal, ownStore, RELEASES } from '../support/store.js';

test('a stop lets a running upload finish and refuses new requests', async () => {
  const store = await ownStore();
  const running = store.beginPut(`${RELEASES}/raw/late`);
  running.request.write(randomBytes(100_000));
  await eventually(() => expect(store.segmentFiles()).toHaveLength(1));
  const stopped = store.stop();
  await eventually(async () => {
    expect((await store.request('GET', '/health/status')).json).toEqual({ status: 'draining' });
  });
  expectRefusal(await store.request('GET', '/api/v1/auth/me'), 503, 'busy');
  running.request.end();
  expect(await running.status).toBe(201);
  expect(await stopped).toMatchObject({ code: 0, stderr: '' });
});

test('a stop cuts what outlasts the drain time', async () => {
  const store = await ownStore({ env: { ARKVORY_DRAIN_TIMEOUT_MS: '50' } });
  store.beginPut(`${RELEASES}/raw/never`).request.write(randomBytes(100_000));
  await eventually(() => expect(store.segmentFiles()).toHaveLength(1));
  expect((await store.stop()).code).toBe(0);
  expect(store.segmentFiles()).toEqual([]);
});

test('a first start that ended before its rows is finished with the same secrets', async () => {
  const store = await ownStore();
  const { adminPassword, recoveryKey } = store;
  await store.stop();
  rmSync(join(store.data, 'store'), { recursive: true });
  rmSync(join(store.data, 'config/keys.json'));
  await store.start();
  expect((await store.client().identity.login('admin', adminPassword)).account.name).toBe('admin');
  expect((await store.client(recoveryKey).identity.me()).id).toBe('bootstrap-owner');
});

test('a lost recovery key is replaced by removing its files', async () => {
  const store = await ownStore();
  const lost = store.recoveryKey;
  await store.stop();
  for (const name of ['keys.json', 'bootstrap-token.txt']) rmSync(join(store.data, 'config', name));
  await store.start();
  expectRefusal(
    await store.request('GET', '/api/v1/auth/me', { token: lost }),
    401,
    'credential_invalid',
  );
  expect((await store.client().identity.me()).id).toBe('bootstrap-owner');
});

test('a data folder or a port that is in use is refused', async () => {
  const store = await ownStore();
  const sameFolder = await arkline(['up', '--data', store.data, '--port', '0']);
  expect([sameFolder.code, sameFolder.stderr]).toEqual([
    2,
    expect.stringContaining('Another Arkline'),
  ]);
  const samePort = await arkline([
    'up',
    '--data',
    scratchFolder(),
    '--port',
    new URL(store.url).port,
  ]);
  expect([samePort.code, samePort.stderr]).toEqual([2, expect.stringContaining('port is in use')]);
});

test('a folder of another format is refused', async () => {
  const data = scratchFolder();
  mkdirSync(join(data, 'store'));
  writeFileSync(join(data, 'store/format'), '2\n');
  const { code, stderr } = await arkline(['up', '--data', data, '--port', '0']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('has format 2')]);
});

test.each([
  ['ARKVORY_DATA_DIR', ''],
  ['ARKVORY_PORT', '80a'],
  ['ARKVORY_LOG_LEVEL', 'loud'],
  ['ARKVORY_KEYS_FILE', 'missing.json'],
])('%s=%s stops the start and is named', async (variable, value) => {
  const env = { ARKVORY_DATA_DIR: scratchFolder(), ARKVORY_PORT: '0', [variable]: value };
  const { code, stderr } = await arkline(['store'], { env });
  expect([code, stderr]).toEqual([2, expect.stringContaining(variable)]);
});
