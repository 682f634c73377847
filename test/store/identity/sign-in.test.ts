import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { identityOf } from '../../support/identity.js';
import { expectRefusal, ownStore, RELEASES, sha256, sharedStore } from '../../support/store.js';

const store = sharedStore({
  keys: { reader: { repositories: ['releases'], permissions: ['read'] } },
});
const login = (name: string, password: string) =>
  store.request('POST', '/api/v1/auth/login', { token: null, json: { name, password } });
const { must, me, newToken, keyWith, sql } = identityOf(store);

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
  sql('update sessions set expiresAt = 1 where secretHash = ?', sha256(token));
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

test('neither the database nor the log holds a secret', async () => {
  const session = (await login('admin', store.adminPassword)).json.token;
  const { artifact } = await store.client().raw.put('releases', 'linked', new Blob(['x']));
  const issued = [
    session,
    (await newToken(session)).token,
    (await keyWith()).secret,
    (await must('POST', `/repositories/releases/artifacts/${artifact.id}/links`)).token,
  ];
  const folder = join(store.data, 'store');
  const files = readdirSync(folder).filter((name) => name.startsWith('catalog'));
  const stored = Buffer.concat(files.map((name) => readFileSync(join(folder, name))));
  for (const secret of issued) expect(stored.includes(sha256(secret))).toBe(true);
  for (const secret of [...issued, store.adminPassword, store.recoveryKey]) {
    expect(stored.includes(secret.slice(-24))).toBe(false);
    expect(store.process.output.stdout).not.toContain(secret.slice(-24));
  }
});

test('credentials and revocations survive a crash', async () => {
  const crashing = await ownStore();
  const identity = identityOf(crashing);
  const [kept, revoked] = [await identity.keyWith(), await identity.keyWith()];
  await identity.must('POST', `${revoked.path}/revoke`);
  await crashing.stop('SIGKILL');
  await crashing.start();
  expect((await identity.me(kept.secret)).status).toBe(200);
  expectRefusal(await identity.me(revoked.secret), 401, 'credential_invalid');
});
