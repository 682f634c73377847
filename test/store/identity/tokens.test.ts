import { once } from 'node:events';
import { request } from 'node:http';
import { beforeAll, expect, test } from 'vitest';
import { DAY_MS, fromNow, identityOf } from '../../support/identity.js';
import { eventually, expectRefusal, sharedStore } from '../../support/store.js';

const store = sharedStore();
const { call, must, me, newUser, newToken, sql } = identityOf(store);
const listed = async (session: string) =>
  (await must('GET', '/auth/tokens', undefined, session)).items;

let admin: Awaited<ReturnType<typeof newUser>>;
beforeAll(async () => {
  admin = await newUser({ releases: 'write' }, true);
});

test("a token has its user's grants for 90 days, and never administers", async () => {
  const { token, ...shown } = await newToken(admin.session);
  expect(token).toMatch(/^pat_[\w-]{43}$/);
  expect(shown).toMatchObject({
    prefix: token.slice(0, 12),
    scope: 'read-write',
    lastUsedAt: null,
  });
  expect(Date.parse(shown.expiresAt) - Date.parse(shown.createdAt)).toBe(90 * DAY_MS);
  expect(await listed(admin.session)).toContainEqual(shown);
  expect((await me(token)).json).toEqual({
    id: admin.id,
    administrator: false,
    credential: 'personal-token',
    tokenScope: 'read-write',
    grants: [{ repository: 'releases', permissions: ['read', 'write'] }],
  });
});

test('a read token reports only what it can do', async () => {
  const { token } = await newToken(admin.session, { scope: 'read' });
  expect((await me(token)).json.grants).toEqual([
    { repository: 'releases', permissions: ['read'] },
  ]);
  const { bindings, ...rest } = await must('GET', '/auth/permissions', undefined, token);
  expect(rest).toMatchObject({
    profile: 'legacy',
    credentialId: null,
    serviceAdministration: false,
  });
  expect(bindings[0].actions.filter((action: string) => !/read|list/.test(action))).toEqual([]);
});

test.each([fromNow(-1000), fromNow(366 * DAY_MS), '2016-12-31T23:59:60Z'])(
  'an expiry of %s is out of range',
  async (expiresAt) => {
    const answer = await call('POST', '/auth/tokens', { name: 'n', expiresAt }, admin.session);
    expectRefusal(answer, 400, 'validation', [{ field: '/expiresAt', problem: 'range' }]);
  },
);

test('a token that is in use still expires', async () => {
  const { id, token } = await newToken(admin.session);
  sql('update tokens set expiresAt = ? where id = ?', Date.now() + 3000, id);
  expect((await me(token)).status).toBe(200);
  await eventually(async () => expectRefusal(await me(token), 401, 'token_expired'));
  expectRefusal(await me(`${token}x`), 401, 'credential_invalid');
});

test('its user or an administrator revokes a token, and nobody else finds it', async () => {
  const user = await newUser();
  const [first, second, third] = [
    await newToken(user.session),
    await newToken(user.session),
    await newToken(user.session),
  ];
  const foreign = await call('DELETE', `/auth/tokens/${first.id}`, undefined, admin.session);
  expectRefusal(foreign, 404, 'not_found');
  for (const { token } of [second, third]) expect((await me(token)).status).toBe(200);
  await must('DELETE', `/auth/tokens/${second.id}`, undefined, user.session);
  await must('DELETE', `/auth/tokens/${second.id}`, undefined, user.session);
  await must('DELETE', `/users/${user.id}/tokens/${third.id}`);
  for (const { token } of [second, third])
    expectRefusal(await me(token), 401, 'credential_invalid');
  expect(await listed(user.session)).toMatchObject([
    { id: first.id, revoked: false },
    { revoked: true },
    { revoked: true },
  ]);
});

test('the first use of a token is recorded, and those just after it write nothing', async () => {
  const { session } = await newUser();
  const { id, token, createdAt } = await newToken(session);
  await me(token);
  const [{ lastUsedAt }] = await listed(session);
  expect(Date.parse(lastUsedAt)).toBeGreaterThanOrEqual(Date.parse(createdAt));
  sql('update tokens set lastUsedAt = 0 where id = ?', id);
  for (let use = 0; use < 20; use++) await me(token);
  expect(await listed(session)).toMatchObject([{ lastUsedAt: '1970-01-01T00:00:00.000Z' }]);
});

test('a user has at most 50 live tokens, and the oldest dead ones make way', async () => {
  const { id, session } = await newUser();
  const createMany = (count: number) =>
    Promise.all(
      Array.from({ length: count }, () => call('POST', '/auth/tokens', { name: 'n' }, session)),
    );
  for (let round = 0; round < 3; round++) {
    sql('update tokens set expiresAt = 1 where userId = ?', id);
    const refused = (await createMany(52)).filter(({ status }) => status !== 201);
    expect(refused).toHaveLength(2);
    expectRefusal(refused[0]!, 507, 'token_limit');
  }
  expect(sql('select count(*) from tokens where userId = ?', id)).toBe(100);
});

test('a request under way when its sign-in ends creates no token', async () => {
  const { id, session } = await newUser();
  const slow = request(`${store.url}/api/v1/auth/tokens`, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${session}`,
      'content-type': 'application/json',
      expect: '100-continue',
    },
  });
  await once(slow, 'continue');
  await must('POST', '/auth/logout', undefined, session);
  const [answer] = await once(slow.end('{"name":"late"}'), 'response');
  expect(answer.resume().statusCode).toBe(401);
  expect((await must('GET', `/users/${id}/tokens`)).items).toEqual([]);
});
