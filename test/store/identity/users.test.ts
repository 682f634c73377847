import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { binding, identityOf, PASSWORD, unique } from '../../support/identity.js';
import { expectRefusal, sharedStore } from '../../support/store.js';

const store = sharedStore({
  keys: { builder: { repositories: ['from-file'], permissions: ['read'] } },
});
const { call, must, me, signIn, newUser, newToken, newAccount, sql, fill } = identityOf(store);
const login = (name: string, password: string) =>
  call('POST', '/auth/login', { name, password }, null);
const NEW_PASSWORD = 'another long password';

test('names are unique whatever their case', async () => {
  const user = await call('POST', '/users', { name: 'Admin', password: PASSWORD });
  expectRefusal(user, 409, 'already_exists');
  const group = await call('POST', '/access-groups', { name: 'ARKVORY-owners' });
  expectRefusal(group, 409, 'already_exists');
});

test('a short password is refused by name', async () => {
  const answer = await call('POST', '/users', { name: 'someone', password: 'short' });
  expectRefusal(answer, 400, 'validation', [{ field: '/password', problem: 'length' }]);
});

test('each change to a grant or a membership applies to the very next request', async () => {
  const { id, group, session } = await newUser();
  const { token } = await newToken(session);
  const expectActions = async (count: number) => {
    for (const secret of [session, token]) {
      const { bindings } = await must('GET', '/auth/permissions', undefined, secret);
      expect(bindings.flatMap(({ actions }: { actions: string[] }) => actions)).toHaveLength(count);
    }
  };
  await expectActions(0);
  for (const [access, count] of Object.entries({ read: 7, manage: 24, write: 20 })) {
    await must('PUT', `${group}/grants/builds`, { access });
    await expectActions(count);
  }
  await must('DELETE', `${group}/members/${id}`);
  await expectActions(0);
  await must('PUT', `${group}/members/${id}`);
  await must('PUT', `${group}/members/${id}`);
  await expectActions(20);
  expect((await must('GET', '/access-groups')).items).toContainEqual(
    expect.objectContaining({ members: [id], grants: [{ repository: 'builds', access: 'write' }] }),
  );
  await must('DELETE', `${group}/grants/builds`);
  await must('DELETE', `${group}/grants/builds`);
  await expectActions(0);
});

test('an unknown user or group is not found', async () => {
  const { id, group } = await newUser();
  const nobody = randomUUID();
  expectRefusal(await call('PUT', `${group}/members/${nobody}`), 404, 'not_found');
  expectRefusal(await call('PUT', `/access-groups/${nobody}/members/${id}`), 404, 'not_found');
  expectRefusal(await call('PATCH', `/users/${nobody}`, { enabled: false }), 404, 'not_found');
  expectRefusal(await call('GET', `/users/${nobody}/tokens`), 404, 'not_found');
});

test('disabling a user ends sign-ins and suspends tokens', async () => {
  const { id, name, session } = await newUser();
  const { token } = await newToken(session);
  expect((await me(token)).status).toBe(200);
  expect(await must('PATCH', `/users/${id}`, { enabled: false })).toMatchObject({ enabled: false });
  expectRefusal(await me(token), 401, 'credential_invalid');
  expectRefusal(await login(name, PASSWORD), 401, 'invalid_credentials');
  await must('PATCH', `/users/${id}`, { enabled: true });
  expect((await me(token)).status).toBe(200);
  expectRefusal(await me(session), 401, 'credential_invalid');
});

test.each(['changing', 'resetting'])('%s a password ends sign-ins and tokens', async (how) => {
  const { id, name, session } = await newUser();
  const { token } = await newToken(session);
  expect((await me(token)).status).toBe(200);
  const change = { currentPassword: PASSWORD, newPassword: NEW_PASSWORD };
  if (how === 'changing') await must('POST', '/auth/password', change, session);
  else await must('PATCH', `/users/${id}`, { password: NEW_PASSWORD });
  expectRefusal(await me(session), 401, 'credential_invalid');
  expectRefusal(await me(token), 401, 'credential_invalid');
  expectRefusal(await login(name, PASSWORD), 401, 'invalid_credentials');
  expect((await login(name, NEW_PASSWORD)).status).toBe(200);
});

test('the 33rd sign-in pushes out the oldest', async () => {
  const { id, name, session } = await newUser();
  expect((await me(session)).status).toBe(200);
  const copy = `insert into sessions select 'other' || n, ?, ?`;
  fill(30, copy, id, Date.now() + 13 * 3_600_000);
  const second = await signIn(name);
  expect((await me(session)).status).toBe(200);
  await signIn(name);
  expectRefusal(await me(session), 401, 'credential_invalid');
  expect((await me(second)).status).toBe(200);
  expect(sql('select count(*) from sessions where userId = ?', id)).toBe(32);
});

test.each(['/users', '/access-groups'])('%s comes whole, or in pages', async (path) => {
  await newUser();
  const whole = await must('GET', path);
  const names = whole.items.map(({ name }: { name: string }) => name);
  expect([names, whole.next]).toEqual([names.toSorted(), null]);
  const first = await must('GET', `${path}?limit=1`);
  const rest = await must('GET', `${path}?after=${first.next}`);
  expect([...first.items, ...rest.items]).toEqual(whole.items);
  expectRefusal(await call('GET', `${path}?after=admin`), 400, 'validation');
});

test('an administrator sees only the repositories that a grant opens', async () => {
  const { session } = await newUser({ bravo: 'read', alpha: 'write' }, true);
  const first = await must('GET', '/repositories?limit=1', undefined, session);
  const second = await must('GET', `/repositories?after=${first.next}`, undefined, session);
  expect(first.items).toMatchObject([{ id: 'alpha', formats: ['upack', 'assets'] }]);
  expect(second).toMatchObject({ items: [{ id: 'bravo' }], next: null });
  expect(await must('GET', '/repositories/bravo', undefined, session)).toEqual(second.items[0]);
  expectRefusal(await call('GET', '/repositories/releases', undefined, session), 404, 'not_found');
});

test('a new repository is managed by the owners, or by the group that is named', async () => {
  const admin = await signIn('admin', store.adminPassword);
  const owned = await must('POST', '/repositories', { id: 'owned' }, admin);
  expect(owned.permissions).toContain('artifact.delete');

  const { group, session } = await newUser();
  const body = { id: 'team', groupId: randomUUID() };
  expectRefusal(await call('POST', '/repositories', body, admin), 404, 'not_found');
  const team = await must('POST', '/repositories', { ...body, groupId: group.slice(-36) }, admin);
  expect(team.permissions).toEqual([]);
  const seen = await must('GET', '/repositories/team', undefined, session);
  expect(seen.permissions).toEqual(owned.permissions);
});

test('a name exists once a grant, a policy or a file key mentions it', async () => {
  const [granted, bound] = [unique('granted'), unique('bound')];
  await newUser({ [granted]: 'read' });
  await newAccount([binding(bound, 'content.read')]);
  for (const id of [granted, bound, 'from-file']) {
    expectRefusal(await call('POST', '/repositories', { id }), 409, 'already_exists');
  }
});
