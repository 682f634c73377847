import { expect, test } from 'vitest';
import { binding, DAY_MS, fromNow, identityOf } from '../../support/identity.js';
import { expectRefusal, sharedStore } from '../../support/store.js';

const store = sharedStore();
const { call, must, me, newAccount, pendingKey, activeKey, keyWith } = identityOf(store);
const activate = (secret: string) => call('POST', '/auth/activate-key', undefined, secret);
const READ = binding('releases', 'content.read');
const DELETE = binding('releases', 'artifact.delete');

function delegate(key: { path: string }, { id }: { id: string }, actions = ['policy.read']) {
  const body = { expectedRevision: 0, actions, ceiling: [READ] };
  return call('PUT', `${key.path}/delegations/${id}`, body);
}

/** An operator key that lives for a day, with a delegation whose ceiling is `READ`. */
async function operatorOf(policy: object[], actions: string[]) {
  const target = await newAccount(policy);
  const operator = await activeKey(await newAccount(), { expiresAt: fromNow(DAY_MS) });
  expect((await delegate(operator, target, actions)).json).toMatchObject({ revision: 1 });
  const as = (method: string, path: string, json?: object) =>
    call(method, path, json, operator.secret);
  return { target, operator, as, delegation: `${operator.path}/delegations/${target.id}` };
}

test('an operator sees only its targets, and managing does not imply reading', async () => {
  const { target, operator, as } = await operatorOf([], ['credential.manage']);
  const [readable, stranger] = [await newAccount(), await keyWith()];
  expect((await as('GET', '/service-accounts')).json).toEqual({ items: [], next: null });
  await delegate(operator, readable, ['service-account.read']);
  expect((await as('GET', '/service-accounts')).json.items).toMatchObject([{ id: readable.id }]);
  expectRefusal(await as('GET', `${target.path}/keys`), 403, 'permission_missing');
  expectRefusal(await as('GET', (await pendingKey(target)).path), 403, 'permission_missing');
  expectRefusal(await as('GET', stranger.account.path), 404, 'not_found');
  expectRefusal(await as('POST', `${stranger.path}/revoke`), 404, 'not_found');
  expect((await as('GET', `${operator.path}/delegations`)).json.items).toHaveLength(2);
});

test('both the old and the new policy must fit the ceiling', async () => {
  const { target, as } = await operatorOf([], ['policy.manage', 'service-account.manage']);
  const setPolicy = (expectedRevision: number, bindings: object[]) =>
    as('PUT', `${target.path}/policy`, { expectedRevision, bindings });
  expectRefusal(await setPolicy(1, [DELETE]), 403, 'permission_missing');
  expect((await setPolicy(1, [READ])).status).toBe(200);
  await must('PUT', `${target.path}/policy`, { expectedRevision: 2, bindings: [DELETE] });
  expectRefusal(await setPolicy(3, [READ]), 403, 'permission_missing');

  expect((await as('PATCH', target.path, { expectedRevision: 3, enabled: false })).status).toBe(
    200,
  );
  const enable = await as('PATCH', target.path, { expectedRevision: 4, enabled: true });
  expectRefusal(enable, 403, 'permission_missing');
});

test("an operator's keys fit its ceiling and expire no later than it does", async () => {
  const { target, operator, as } = await operatorOf([READ, DELETE], ['credential.manage']);
  const issue = (fields: object) =>
    as('POST', `${target.path}/keys`, { name: 'job', bindings: [READ], ...fields });
  expectRefusal(await issue({ bindings: [DELETE] }), 403, 'permission_missing');
  expectRefusal(await issue({ expiresAt: fromNow(2 * DAY_MS) }), 400, 'validation');
  expect((await issue({})).json.key.expiresAt).toBe(operator.expiresAt);

  const wide = await activeKey(target, { bindings: [DELETE] });
  const rotation = await as('POST', `${wide.path}/rotate`, { name: 'job', bindings: [DELETE] });
  expectRefusal(rotation, 403, 'permission_missing');
});

test('withdrawal leaves activated keys valid, and stops pending ones', async () => {
  const { target, operator, as, delegation } = await operatorOf([], ['credential.manage']);
  const active = await activeKey(target, {}, operator.secret);
  const pending = await pendingKey(target, {}, operator.secret);
  expectRefusal(
    await call('DELETE', delegation, { expectedRevision: 2 }),
    409,
    'revision_mismatch',
  );
  const withdrawn = await must('DELETE', delegation, { expectedRevision: 1 });
  expect(withdrawn).toMatchObject({ enabled: false, actions: [], revision: 2 });
  expect((await must('GET', `${operator.path}/delegations`)).items).toEqual([withdrawn]);

  expectRefusal(await as('POST', `${active.path}/revoke`), 404, 'not_found');
  expect((await me(active.secret)).status).toBe(200);
  expectRefusal(await activate(pending.secret), 403, 'permission_missing');
  expectRefusal(await delegate(operator, target), 409, 'revision_mismatch');
  // Even once its account is no longer a target, a key that an operator issued cannot become one.
  expectRefusal(await delegate(active, await newAccount()), 409, 'state_conflict');
});

test('a delegation needs an active key, and forms no loop or chain', async () => {
  const { target, operator } = await operatorOf([], ['policy.read']);
  const third = await keyWith();
  const refused = [
    await delegate(await pendingKey(third.account), target),
    await delegate(third, third.account),
    await delegate(await activeKey(target), third.account),
    await delegate(third, { id: operator.accountId }),
  ];
  for (const answer of refused) expectRefusal(answer, 409, 'state_conflict');
  await must('POST', `${operator.path}/revoke`);
  expect((await delegate(third, { id: operator.accountId })).status).toBe(200);
});

test('delegations do not follow a rotation', async () => {
  const { target, operator } = await operatorOf([], ['policy.read']);
  const { secret } = await must('POST', `${operator.path}/rotate`, { name: 'next', bindings: [] });
  await activate(secret);
  expectRefusal(await call('GET', `${target.path}/policy`, undefined, secret), 404, 'not_found');
});

test('a key has at most 64 delegations', async () => {
  const operator = await keyWith();
  const answers = await Promise.all(
    Array.from({ length: 65 }, async () => delegate(operator, await newAccount())),
  );
  const refused = answers.filter(({ status }) => status !== 200);
  expect(refused).toHaveLength(1);
  expectRefusal(refused[0]!, 507, 'delegation_limit');
});
