import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { expectRefusal, RELEASES, sha256, sharedStore } from '../support/store.js';

const store = sharedStore({
  keys: { reader: { repositories: ['releases'], permissions: ['read'] } },
});
const login = (name: string, password: string) =>
  store.request('POST', '/api/v1/auth/login', { token: null, json: { name, password } });
const me = (token: string) => store.request('GET', '/api/v1/auth/me', { token });

test('admin signs in, works in releases, and is refused at once after signing out', async () => {
  const { token, account } = await store.client().identity.login('ADMIN', store.adminPassword);
  expect(account).toMatchObject({ name: 'admin', administrator: true, enabled: true });
  const client = store.client(token);
  expect(await client.identity.me()).toEqual({
    id: account.id,
    administrator: true,
    credential: 'session',
    grants: [{ repository: 'releases', permissions: ['read', 'write'] }],
  });
  expect((await client.raw.put('releases', 'by-admin', new Blob(['x']))).created).toBe(true);
  await client.identity.logout();
  expectRefusal(await me(token), 401, 'credential_invalid');
});

test('a wrong password and an unknown name get the same answer', async () => {
  expectRefusal(await login('admin', 'wrong'), 401, 'invalid_credentials');
  expectRefusal(await login('nobody', store.adminPassword), 401, 'invalid_credentials');
});

test('an expired sign-in says so', async () => {
  const { token } = (await login('admin', store.adminPassword)).json;
  const database = new Sqlite(join(store.data, 'store/catalog.sqlite'));
  database.prepare('update sessions set expiresAt = 1 where secretHash = ?').run(sha256(token));
  database.close();
  expectRefusal(await me(token), 401, 'session_expired');
});

test('signing out does not end the recovery key', async () => {
  await store.client().identity.logout();
  const { json } = await me(store.recoveryKey);
  expect(json).toMatchObject({ id: 'bootstrap-owner', credential: 'file-key' });
});

test('a credential works only within its rights', async () => {
  const unknown = await me('x'.repeat(64));
  expectRefusal(unknown, 401, 'credential_invalid');
  expect(unknown.headers['www-authenticate']).toBe('Bearer');
  const token = store.keys.reader;
  expect((await store.request('GET', `${RELEASES}/assets/page`, { token })).status).toBe(200);
  const write = await store.request('PUT', `${RELEASES}/raw/a`, { token, body: 'a' });
  expectRefusal(write, 403, 'permission_missing');
  const elsewhere = await store.request('GET', '/api/v1/repositories/other/assets/page');
  expectRefusal(elsewhere, 403, 'permission_missing');
});

test('the database holds no secret', async () => {
  const { token } = (await login('admin', store.adminPassword)).json;
  const folder = join(store.data, 'store');
  const files = readdirSync(folder).filter((name) => name.startsWith('catalog'));
  const stored = Buffer.concat(files.map((name) => readFileSync(join(folder, name))));
  expect(stored.includes(sha256(token))).toBe(true);
  for (const secret of [token, store.adminPassword, store.recoveryKey]) {
    expect(stored.includes(secret)).toBe(false);
  }
});
