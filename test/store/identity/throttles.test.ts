import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import type { StoreError } from '../../../src/store/errors.js';
import { createThrottles } from '../../../src/store/identity/throttles.js';
import type { Attempt } from '../../../src/store/identity/throttles.js';
import { identityOf, PASSWORD, unique } from '../../support/identity.js';
import { expectRefusal, ownStore } from '../../support/store.js';

function onManualClock() {
  const clock = { seconds: 0 };
  return { clock, throttles: createThrottles(() => clock.seconds * 1000) };
}

/** Makes an attempt that counts, and returns 0, or else the seconds that it is told to wait. */
function attempt(made: Attempt) {
  try {
    made.check();
  } catch (error) {
    return (error as StoreError).extras.retryAfterSeconds!;
  }
  made.charge();
  return 0;
}

function times<Result>(count: number, make: (index: number) => Result) {
  return Array.from({ length: count }, (_, index) => make(index));
}

test('an address gets ten wrong guesses, then one every 15 seconds', () => {
  const { clock, throttles } = onManualClock();
  const guess = (address: string) => attempt(throttles.signIn(address, unique('name')));
  expect(times(11, () => guess('192.0.2.1'))).toEqual([...times(10, () => 0), 15]);
  expect([guess('::ffff:192.0.2.1'), guess('192.0.2.2')]).toEqual([15, 0]);
  clock.seconds += 15;
  expect(times(2, () => guess('192.0.2.1'))).toEqual([0, 15]);
  expect(times(11, (host) => guess(`2001:db8::${host}:1`)).at(-1)).toBe(15);
  expect(guess('2001:db8:0:1::1')).toBe(0);
});

test("a name's lockout doubles up to two minutes, and is forgotten in time", () => {
  const { clock, throttles } = onManualClock();
  const guess = (name = 'admin') => attempt(throttles.signIn(unique('address'), name));
  expect(times(21, () => guess())).toEqual(times(21, () => 0));
  const lockouts = times(9, () => {
    const seconds = guess('ADMIN');
    clock.seconds += seconds;
    guess();
    return seconds;
  });
  expect(lockouts).toEqual([1, 2, 4, 8, 16, 32, 64, 120, 120]);
  expect(guess('someone-else')).toBe(0);
  clock.seconds += 120 + 28 * 6;
  expect(times(21, () => guess())).toEqual(times(21, () => 0));
});

test('the server takes 20 registrations, then one every three minutes', () => {
  const { throttles } = onManualClock();
  const waits = times(21, (host) => attempt(throttles.registration(`192.0.2.${host}`)));
  expect(waits).toEqual([...times(20, () => 0), 180]);
});

test('successes are free, and guesses sent together get no more than their share', async () => {
  const store = await ownStore();
  const { call, must } = identityOf(store);
  const login = (password: string) =>
    call('POST', '/auth/login', { name: 'admin', password }, null);
  const statuses = async (password: string) =>
    (await Promise.all(times(12, () => login(password)))).map(({ status }) => status);
  expect(await statuses(store.adminPassword)).toEqual(times(12, () => 200));
  expect((await statuses('wrong')).toSorted((a, b) => a - b)).toEqual([
    ...times(10, () => 401),
    429,
    429,
  ]);
  const refusal = await login(store.adminPassword);
  expectRefusal(refusal, 429, 'login_attempts');
  expect(refusal.headers['retry-after']).toBe(String(refusal.json.retryAfterSeconds));
  const { items } = await must('GET', '/security/audit');
  expect(items.filter(({ outcome }: { outcome: string }) => outcome === 'denied')).toMatchObject([
    { action: 'access.deny', target: 'login', code: 'login_attempts' },
  ]);
});

test('behind a trusted proxy, each client network is throttled and audited on its own', async () => {
  const store = await ownStore({ env: { ARKVORY_TRUSTED_PROXIES: '127.0.0.1' } });
  const loginFrom = async (address: string, password: string) => {
    const headers = { 'x-forwarded-for': address };
    const json = { name: 'admin', password };
    return (await store.request('POST', '/api/v1/auth/login', { token: null, headers, json }))
      .status;
  };
  const statuses = await Promise.all(times(13, (host) => loginFrom(`2001:db8::${host}`, 'wrong')));
  expect(statuses.filter((status) => status === 429)).toHaveLength(3);
  expect(await loginFrom('192.0.2.7', store.adminPassword)).toBe(200);
  expect((await identityOf(store).must('GET', '/security/audit?limit=3')).items).toMatchObject([
    { outcome: 'success', clientIp: '192.0.2.7' },
    { outcome: 'denied' },
    { outcome: 'failure' },
  ]);
});

test('a sign-in may guess its own password five times', async () => {
  const { call, me, newUser } = identityOf(await ownStore());
  const { session } = await newUser();
  const change = (currentPassword: string) =>
    call('POST', '/auth/password', { currentPassword, newPassword: PASSWORD }, session);
  for (const answer of await Promise.all(times(5, () => change('wrong')))) {
    expectRefusal(answer, 401, 'current_password_invalid');
  }
  expectRefusal(await change(PASSWORD), 429, 'password_attempts');
  expect((await me(session)).status).toBe(200);
});

test('16 stalled sign-ins fill the queue, until the server hangs up on them', async () => {
  const store = await ownStore();
  const { call, me } = identityOf(store);
  const headers = { 'content-type': 'application/json', expect: '100-continue' };
  const stalled = times(16, () =>
    request(`${store.url}/api/v1/auth/login`, { method: 'POST', headers, agent: false }),
  );
  await Promise.all(stalled.map((slow) => once(slow, 'continue')));
  const cut = Promise.all(stalled.map((slow) => once(slow, 'error')));
  const credentials = { name: 'admin', password: store.adminPassword };
  expectRefusal(await call('POST', '/auth/login', credentials, null), 503, 'busy');
  expect((await me(store.recoveryKey)).status).toBe(200);
  // A byte a second keeps the idle limit away, so only the deadline can end them.
  const trickle = setInterval(() => stalled.forEach((slow) => slow.write(' ')), 1000);
  await cut.finally(() => clearInterval(trickle));
  expect((await call('POST', '/auth/login', credentials, null)).status).toBe(200);
});

test('registration is off unless it is exactly true', async () => {
  const { call, must } = identityOf(await ownStore({ env: { ARKVORY_ALLOW_REGISTRATION: 'yes' } }));
  expect(await must('GET', '/auth/options', undefined, null)).toEqual({ selfRegistration: false });
  const answer = await call('POST', '/auth/register', { name: 'new', password: PASSWORD }, null);
  expectRefusal(answer, 403, 'registration_disabled');
});

test('registering gives a sign-in with no rights, three times for each address', async () => {
  const { call, me } = identityOf(await ownStore({ env: { ARKVORY_ALLOW_REGISTRATION: 'true' } }));
  const register = (name: string) =>
    call('POST', '/auth/register', { name, password: PASSWORD }, null);
  const { status, json } = await register('first');
  expect(status).toBe(201);
  expect((await me(json.token)).json).toMatchObject({ administrator: false, grants: [] });
  expectRefusal(await register('FIRST'), 409, 'already_exists');
  expect((await register('second')).status).toBe(201);
  expectRefusal(await register('third'), 429, 'registration_attempts');
});
