import { expect, test } from 'vitest';
import { identityOf, PASSWORD, unique } from '../../support/identity.js';
import { expectRefusal, sharedStore } from '../../support/store.js';

const store = sharedStore({ env: { ARKVORY_ALLOW_REGISTRATION: 'true' } });
const { call, must, newUser, sql, fill } = identityOf(store);

/** Adds rows until the table has `total`. `columns` may use `name`, which is unique. */
function fillTo(total: number, table: string, columns: string) {
  const present = sql(`select count(*) from ${table}`) as number;
  const name = `'${table.toLowerCase()}-' || (n + ${present})`;
  fill(total - present, `insert into ${table} select ${columns.replaceAll('name', name)}`);
}

async function expectLastToFit(reason: string, create: () => ReturnType<typeof call>) {
  expect((await create()).status).toBe(201);
  expectRefusal(await create(), 507, reason);
}

test('1000 service accounts fit', async () => {
  fillTo(999, 'serviceAccounts', `name, name, name, 1, 1, '[]', 0`);
  await expectLastToFit('account_limit', () =>
    call('POST', '/service-accounts', { name: unique('service'), bindings: [] }),
  );
});

test('1000 users, 100 groups, 10,000 memberships and 10,000 grants fit', async () => {
  const [first, second] = [await newUser({ kept: 'read' }), await newUser()];
  const newcomer = () => ({ name: unique('user'), password: PASSWORD });
  fillTo(899, 'users', `name, name, name, '', 0, 1, 0`);
  await expectLastToFit('account_limit', () => call('POST', '/auth/register', newcomer(), null));
  fillTo(999, 'users', `name, name, name, '', 0, 1, 0`);
  await expectLastToFit('account_limit', () => call('POST', '/users', newcomer()));
  fillTo(99, 'groups', 'name, name, name');
  await expectLastToFit('group_limit', () => call('POST', '/access-groups', { name: unique('g') }));

  sql(`insert into memberships select users.id, groups.id from users, groups
       where groups.id like 'groups-%' limit 9997`);
  expectRefusal(await call('PUT', `${first.group}/members/${second.id}`), 507, 'membership_limit');
  await must('PUT', `${first.group}/members/${first.id}`);

  fillTo(200, 'repositories', 'name, 0');
  sql(`insert into grants select groups.id, repositories.id, 'read' from groups, repositories
       where groups.id like 'groups-%' limit 9998`);
  const grant = (repository: string) =>
    call('PUT', `${first.group}/grants/${repository}`, { access: 'write' });
  expectRefusal(await grant('extra'), 507, 'grant_limit');
  expect(sql(`select count(*) from repositories where id = 'extra'`)).toBe(0);
  expect((await grant('kept')).status).toBe(204);
  expect((await must('GET', '/users')).items).toHaveLength(1000);
  expect((await must('GET', '/access-groups')).items).toHaveLength(100);
});
