import { expect, test } from 'vitest';
import { DAY_MS, identityOf } from '../../support/identity.js';
import { sharedStore } from '../../support/store.js';

const store = sharedStore();
const { call, must, newUser, newToken, newAccount, pendingKey, sql } = identityOf(store);
const newest = async (count: number) => (await must('GET', `/security/audit?limit=${count}`)).items;
const failSignIn = (name: string) => call('POST', '/auth/login', { name, password: 'wrong' }, null);

test('the security audit says who changed what and from where, newest first', async () => {
  const { id, name, group, session } = await newUser({ releases: 'read' });
  await must('PUT', `${group}/grants/releases`, { access: 'read' });
  await must('PUT', `${group}/members/${id}`);
  const token = await newToken(session);
  const user = `user:${name}`;
  const byRecoveryKey = { actor: 'file-key:bootstrap-owner', credential: 'file-key' };
  const events = await newest(6);
  expect(events).toMatchObject([
    { action: 'token.create', actor: user, credential: 'session', details: { tokenId: token.id } },
    { action: 'auth.login', actor: user, clientIp: '127.0.0.1', outcome: 'success', code: null },
    { action: 'group.grant.set', details: { repository: 'releases', access: 'read' } },
    { action: 'group.member.add', target: `group:${name}`, details: { member: user } },
    { action: 'group.create', ...byRecoveryKey },
    { action: 'user.create', target: user, ...byRecoveryKey },
  ]);
  const { next } = await must('GET', '/security/audit?limit=2');
  expect((await must('GET', `/security/audit?limit=4&after=${next}`)).items).toEqual(
    events.slice(2),
  );
});

test('failures are recorded without what was typed, and a repeated denial once', async () => {
  const { name, session } = await newUser();
  await failSignIn('admin');
  await failSignIn('my-password-by-mistake');
  for (let time = 0; time < 5; time++) await call('GET', '/users', undefined, session);
  expect(await newest(3)).toMatchObject([
    {
      outcome: 'denied',
      actor: `user:${name}`,
      target: 'listUsers',
      code: 'administrator_required',
    },
    { outcome: 'failure', actor: null, target: null, code: 'invalid_credentials' },
    { outcome: 'failure', actor: null, target: 'user:admin' },
  ]);
});

test('security events are kept for 365 days', async () => {
  await newAccount();
  const age = (days: number) =>
    sql('update securityEvents set occurredAt = ?', Date.now() - days * DAY_MS);
  age(364);
  await newAccount();
  expect(await newest(2)).toHaveLength(2);
  age(366);
  expect(await must('GET', '/security/audit')).toEqual({ items: [], next: null });
  await newAccount();
  expect(sql('select count(*) from securityEvents')).toBe(1);
});

test('a flood of refusals pushes out only refusals', async () => {
  const { name } = await newAccount();
  await failSignIn('admin');
  sql(`update sqlite_sequence set seq = seq + 1000000 where name = 'securityEvents'`);
  await failSignIn('nobody');
  expect(await newest(2)).toMatchObject([{ target: null }, { target: `service:${name}` }]);
});

test('the service audit keeps the last 100,000 events', async () => {
  const account = await newAccount();
  await pendingKey(account);
  const first = await must('GET', `${account.path}/audit?limit=1`);
  const second = await must('GET', `${account.path}/audit?after=${first.next}`);
  expect(second).toMatchObject({ items: [{ action: 'key.issue' }], next: null });
  sql(`update sqlite_sequence set seq = seq + 99998 where name = 'serviceEvents'`);
  await newAccount();
  expect(await must('GET', `${account.path}/audit`)).toEqual(second);
});
