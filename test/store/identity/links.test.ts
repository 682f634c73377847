import { randomUUID } from 'node:crypto';
import { beforeAll, expect, test } from 'vitest';
import { binding, identityOf, PASSWORD } from '../../support/identity.js';
import { eventually, expectRefusal, RELEASES, sharedStore } from '../../support/store.js';

const store = sharedStore();
const { call, must, me, newUser, keyWith, sql, fill } = identityOf(store);
const open = (url: string, headers = {}) => store.request('GET', url, { token: null, headers });

let artifact: string;
let other: string;
beforeAll(async () => {
  const put = async (body: string) => {
    const { json } = await store.request('PUT', `${RELEASES}/raw/${body}`, { body });
    return `/repositories/releases/artifacts/${json.artifact.id}`;
  };
  [artifact, other] = [await put('shared'), await put('private')];
});

/** A link that has been used, so that the server has it cached. */
async function usedLink(token?: string) {
  const link = await must('POST', `${artifact}/links`, undefined, token);
  expect(String((await open(link.url)).bytes)).toBe('shared');
  return link;
}

test('a link opens one artifact for an hour, whole or in part, and is never logged', async () => {
  const { token, url, expiresAt } = await usedLink();
  expect(token).toMatch(/^dtl_[\w-]{43}$/);
  expect(url).toBe(`/api/v1${artifact}/content?token=${token}`);
  expect(Math.round((Date.parse(expiresAt) - Date.now()) / 600_000)).toBe(6);
  expect((await store.request('HEAD', url, { token: null })).status).toBe(200);
  expect(String((await open(url, { range: 'bytes=1-3' })).bytes)).toBe('har');

  expectRefusal(await open(`/api/v1${other}/content?token=${token}`), 401, 'credential_invalid');
  expectRefusal(await open(url.replace('releases', 'builds')), 401, 'credential_invalid');
  const last = await me(token);
  expectRefusal(last, 401, 'credential_invalid');
  const { output } = store.process;
  await eventually(() => expect(output.stdout).toContain(last.json.requestId));
  expect(output.stdout + output.stderr).not.toContain(token);
  expect(JSON.stringify(await must('GET', '/security/audit'))).not.toContain(token);
});

test('Authorization wins over a link, and no other credential works in an address', async () => {
  const { url, token } = await usedLink();
  const rightless = await keyWith();
  const withBoth = await store.request('GET', url, { token: rightless.secret });
  expectRefusal(withBoth, 403, 'permission_missing');
  expectRefusal(await open(url.replace(token, store.recoveryKey)), 401, 'credential_invalid');
});

test('a link needs an artifact and a lifetime from a minute to a day', async () => {
  const missing = `/repositories/releases/artifacts/${randomUUID()}/links`;
  expectRefusal(await call('POST', missing), 404, 'not_found');
  for (const ttlSeconds of [59, 86_401]) {
    expectRefusal(await call('POST', `${artifact}/links`, { ttlSeconds }), 400, 'validation', [
      { field: '/ttlSeconds', problem: 'range' },
    ]);
  }
});

test('a link outlives the sign-in that made it, but not its own time', async () => {
  const { session } = await newUser({ releases: 'read' });
  const [kept, expired] = [await usedLink(session), await usedLink(session)];
  sql('update links set expiresAt = ? where id = ?', Date.now(), expired.id);
  await must('POST', '/auth/logout', undefined, session);
  expect((await open(kept.url)).status).toBe(200);
  expectRefusal(await open(expired.url), 401, 'token_expired');
});

test('its creator or a manager revokes a link', async () => {
  const creator = await keyWith(binding('releases', 'content.read'));
  const reader = await keyWith(binding('releases', 'content.read'));
  const manager = await keyWith(binding('releases', 'content.read', 'artifact.delete'));
  for (const { secret } of [creator, manager]) {
    const { id, url } = await usedLink(creator.secret);
    const revoke = (token: string) => call('DELETE', `${artifact}/links/${id}`, undefined, token);
    expectRefusal(await revoke(reader.secret), 404, 'not_found');
    expect([(await revoke(secret)).status, (await revoke(secret)).status]).toEqual([204, 204]);
    expectRefusal(await open(url), 401, 'credential_invalid');
  }
});

test("a link ends with its creator's key, grant or password", async () => {
  const key = await keyWith(binding('releases', 'content.read'));
  const [moved, reset] = [await newUser({ releases: 'read' }), await newUser({ releases: 'read' })];
  const endings: [string, () => Promise<unknown>][] = [
    [key.secret, () => must('POST', `${key.path}/revoke`)],
    [moved.session, () => must('DELETE', `${moved.group}/grants/releases`)],
    [reset.session, () => must('PATCH', `/users/${reset.id}`, { password: PASSWORD })],
  ];
  for (const [creator, end] of endings) {
    const { url } = await usedLink(creator);
    await end();
    expectRefusal(await open(url), 401, 'credential_invalid');
  }
});

test('a caller has at most 1000 live links', async () => {
  const { secret, account } = await keyWith(binding('releases', 'content.read'));
  const insert = `insert into links select n, n, 'releases', '', ?, 'service-key', '', ?, 0`;
  fill(999, insert, `service:${account.id}`, Date.now() + 3_600_000);
  const { id } = await usedLink(secret);
  expectRefusal(await call('POST', `${artifact}/links`, {}, secret), 507, 'token_limit');
  await must('DELETE', `${artifact}/links/${id}`, undefined, secret);
  await usedLink(secret);
});
