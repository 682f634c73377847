import { expect, test } from 'vitest';
import { binding, DAY_MS, fromNow, identityOf } from '../../support/identity.js';
import { expectRefusal, sharedStore } from '../../support/store.js';

const store = sharedStore();
const { call, must, me, newAccount, pendingKey, activeKey, keyWith, sql } = identityOf(store);
const activate = (secret: string) => call('POST', '/auth/activate-key', undefined, secret);
const READ = binding('releases', 'content.read');
const READ_AND_UPLOAD = binding('releases', 'content.read', 'upload.create');

test('a key is pending until its holder activates it, and ends when it is revoked', async () => {
  const account = await newAccount([READ_AND_UPLOAD]);
  const key = await pendingKey(account, { bindings: [READ] });
  expect(key.secret).toMatch(new RegExp(`^arkvory_${key.id}\\.[\\w-]{43}$`));
  expect(key).toMatchObject({ accountId: account.id, state: 'pending', rotatedFrom: null });
  expect(Date.parse(key.expiresAt) - Date.parse(key.createdAt)).toBe(90 * DAY_MS);
  expect(Date.parse(key.activationExpiresAt) - Date.parse(key.createdAt)).toBe(15 * 60_000);
  expectRefusal(await me(key.secret), 401, 'credential_invalid');

  for (let time = 0; time < 2; time++) expect((await activate(key.secret)).status).toBe(204);
  expect(await must('GET', '/auth/permissions', undefined, key.secret)).toEqual({
    id: account.id,
    profile: 'managed',
    credentialId: key.id,
    bindings: [READ],
    serviceAdministration: false,
  });

  for (let time = 0; time < 2; time++) await must('POST', `${key.path}/revoke`);
  expectRefusal(await me(key.secret), 401, 'credential_invalid');
  expectRefusal(await activate(key.secret), 401, 'credential_invalid');
  expect((await must('GET', `${account.path}/keys`)).items).toMatchObject([{ state: 'revoked' }]);
  const actor = 'file-key:bootstrap-owner';
  expect((await must('GET', `${account.path}/audit`)).items).toMatchObject([
    { action: 'service.create', actor, keyId: null },
    { action: 'key.issue', actor, keyId: key.id },
    { action: 'key.activate', actor: `service:${account.name}`, keyId: key.id },
    { action: 'key.revoke', actor, keyId: key.id },
  ]);
});

test('a key that is not activated in time expires, and keeps its state', async () => {
  const key = await pendingKey(await newAccount());
  sql('update serviceKeys set activationExpiresAt = 1 where id = ?', key.id);
  expectRefusal(await activate(key.secret), 401, 'token_expired');
  expect((await must('GET', key.path)).state).toBe('pending');
});

test("a key holds what both it and its account's policy allow, as of now", async () => {
  const { secret, account } = await keyWith(READ_AND_UPLOAD, binding('other', 'asset.read'));
  const effective = async () =>
    (await must('GET', '/auth/permissions', undefined, secret)).bindings;
  expect(await effective()).toHaveLength(2);
  const policy = { expectedRevision: 1, bindings: [READ, binding('releases', 'artifact.delete')] };
  expect(await must('PUT', `${account.path}/policy`, policy)).toMatchObject({ revision: 2 });
  expect(await effective()).toEqual([READ]);
  expectRefusal(await call('PUT', `${account.path}/policy`, policy), 409, 'revision_mismatch');

  const wide = { name: 'wide', bindings: [READ, READ_AND_UPLOAD] };
  expectRefusal(await call('POST', `${account.path}/keys`, wide), 400, 'validation', [
    { field: '/bindings/1', problem: 'invalid' },
  ]);
});

test('disabling an account suspends its keys and stops new ones', async () => {
  const { secret, account } = await keyWith(READ);
  expect((await me(secret)).status).toBe(200);
  await must('PATCH', account.path, { expectedRevision: 1, enabled: false });
  expectRefusal(await me(secret), 401, 'credential_invalid');
  const issue = await call('POST', `${account.path}/keys`, { name: 'new', bindings: [] });
  expectRefusal(issue, 403, 'credential_revoked');
  await must('PATCH', account.path, { expectedRevision: 2, enabled: true });
  expect((await me(secret)).status).toBe(200);
});

test('a repeated issue makes one key, and shows its secret once', async () => {
  const [account, other] = [await newAccount([READ]), await newAccount([READ])];
  const issue = ({ path }: { path: string }, name = 'deploy') =>
    store.request('POST', `/api/v1${path}/keys`, {
      headers: { 'idempotency-key': 'same' },
      json: { name, bindings: [READ] },
    });
  const answers = await Promise.all([issue(account), issue(account), issue(account)]);
  const [first, ...repeats] = answers.toSorted((a, b) => b.status - a.status);
  expect(first).toMatchObject({ status: 201, json: { secret: expect.any(String) } });
  for (const { status, json } of repeats) {
    expect([status, json]).toEqual([200, { key: first!.json.key }]);
  }
  expectRefusal(await issue(account, 'renamed'), 409, 'idempotency_mismatch');
  expect((await issue(other)).status).toBe(201);
});

test('activating a successor leaves the old key a day at most', async () => {
  const account = await newAccount([READ_AND_UPLOAD]);
  const rotate = (key: { path: string }, bindings = [READ]) =>
    call('POST', `${key.path}/rotate`, { name: 'next', bindings });
  const expiryOf = async (key: { path: string }) => (await must('GET', key.path)).expiresAt;

  const old = await activeKey(account, { bindings: [READ] });
  expectRefusal(await rotate(old, [READ_AND_UPLOAD]), 400, 'validation');
  const { key, secret } = (await rotate(old)).json;
  expect(key).toMatchObject({ state: 'pending', rotatedFrom: old.id });
  expectRefusal(await rotate({ path: `/api-keys/${key.id}` }), 409, 'state_conflict');
  expect(await expiryOf(old)).toBe(old.expiresAt);
  const earliest = fromNow(DAY_MS);
  await activate(secret);
  const expiresAt = await expiryOf(old);
  expect([earliest <= expiresAt, expiresAt <= fromNow(DAY_MS)]).toEqual([true, true]);
  expect((await me(old.secret)).status).toBe(200);

  expect((await activate((await rotate(old)).json.secret)).status).toBe(204);
  expect(await expiryOf(old)).toBe(expiresAt);
});

test('an account has at most two pending and three active keys that still work', async () => {
  const account = await newAccount();
  const active = [await activeKey(account), await activeKey(account), await activeKey(account)];
  const [first, second] = [await pendingKey(account), await pendingKey(account)];
  const issue = () => call('POST', `${account.path}/keys`, { name: 'more', bindings: [] });
  expectRefusal(await issue(), 507, 'key_limit');
  sql('update serviceKeys set activationExpiresAt = 1 where id = ?', second.id);
  expect((await issue()).status).toBe(201);
  expectRefusal(await activate(first.secret), 507, 'key_limit');
  await must('POST', `${active[0].path}/revoke`);
  expect((await activate(first.secret)).status).toBe(204);

  const page = await must('GET', `${account.path}/keys?limit=4`);
  const rest = await must('GET', `${account.path}/keys?after=${page.next}`);
  expect([page.items.length, rest.items.length, rest.next]).toEqual([4, 2, null]);
});

test("an account's keys share its uploads", async () => {
  const rights = binding('releases', 'upload.create', 'upload.read');
  const { secret, account } = await keyWith(rights);
  const sibling = await activeKey(account, { bindings: [rights] });
  const uploads = '/repositories/releases/uploads';
  const { id } = await must(
    'POST',
    uploads,
    { name: 'a', size: '1', sha256: '0'.repeat(64) },
    secret,
  );
  expect((await call('GET', `${uploads}/${id}`, undefined, sibling.secret)).status).toBe(200);
});
