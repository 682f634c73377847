import { expect, test } from 'vitest';
import { arkline, scratchFolder } from '../support/cli.js';
import { eventually, expectRefusal, ownStore, RELEASES, sharedStore } from '../support/store.js';

const LISTED = 'https://app.test';
const ME = '/api/v1/auth/me';
const store = sharedStore({
  env: {
    ARKVORY_CORS_ORIGINS: `http://localhost:5173, ${LISTED}/\r`,
    ARKVORY_TRUSTED_PROXIES: '10.0.0.0/8,127.0.0.1',
    ARKVORY_PUBLIC_URL: 'https://repo.test:8443/store/',
    ARKVORY_ROLE: 'api',
  },
});
const from = (origin: string, headers = {}) =>
  store.request('GET', ME, { headers: { origin, ...headers } });

test('a listed origin is echoed, on errors too, and a foreign one is refused', async () => {
  const anonymous = await store.request('GET', ME, { token: null, headers: { origin: LISTED } });
  for (const { headers } of [await from(LISTED), anonymous]) {
    expect(headers).toMatchObject({ 'access-control-allow-origin': LISTED, vary: 'Origin' });
    expect(headers['access-control-expose-headers']).toContain('X-Request-Id');
    expect(headers).not.toHaveProperty('access-control-allow-credentials');
  }
  for (const origin of ['https://app.test.other.test', 'http://app.test', 'null']) {
    expectRefusal(await from(origin), 403, 'origin_not_allowed');
  }
  const headers = { origin: 'https://other.test' };
  expect((await store.request('GET', '/health/live', { headers })).status).toBe(200);
});

test("the server's own origin needs no listing, however it is reached", async () => {
  expect((await from(store.url)).status).toBe(200);
  expect((await from('https://repo.test:8443')).status).toBe(200);
  expect((await from('https://lb.test', { 'x-forwarded-host': 'lb.test:443' })).status).toBe(200);
});

test('a preflight needs no credential, and is refused for an unknown method or header', async () => {
  const preflight = (method: string, names: string) =>
    store.request('OPTIONS', `${RELEASES}/uploads`, {
      token: null,
      headers: {
        origin: LISTED,
        'access-control-request-method': method,
        'access-control-request-headers': names,
      },
    });
  const { status, headers } = await preflight('POST', 'authorization, Idempotency-Key');
  expect([status, headers['access-control-max-age']]).toEqual([204, '600']);
  expect(headers['access-control-allow-origin']).toBe(LISTED);
  expectRefusal(await preflight('TRACE', 'authorization'), 400, 'validation');
  expectRefusal(await preflight('POST', 'cookie'), 400, 'validation');
});

test('only a trusted proxy can name the client and the request', async () => {
  const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;
  const forwarded = {
    'x-request-id': 'from-the-proxy',
    'x-forwarded-for': '192.0.2.1, 192.0.2.2, 10.1.1.1',
    traceparent,
  };
  async function logged(at: typeof store, headers: Record<string, string>) {
    const id = (await at.request('GET', ME, { headers })).headers['x-request-id']!;
    return eventually(() =>
      JSON.parse(at.process.output.stdout.split('\n').find((line) => line.includes(id))!),
    );
  }
  expect(await logged(store, forwarded)).toMatchObject({
    requestId: 'from-the-proxy',
    address: '192.0.2.2',
    traceparent,
  });
  expect((await logged(store, { 'x-request-id': 'not "safe"' })).requestId).toHaveLength(36);
  const wary = await ownStore({ env: { ARKVORY_TRUSTED_PROXIES: '10.0.0.0/8' } });
  const { requestId, address } = await logged(wary, forwarded);
  expect([requestId.length, address]).toEqual([36, '127.0.0.1']);
});

test('addresses that the server hands out follow the public URL', async () => {
  expect(await store.reserve(Buffer.from('a'))).toMatch(`/store${RELEASES}/uploads/`);
  const { artifact } = (await store.request('PUT', `${RELEASES}/raw/a`, { body: 'a' })).json;
  const link = await store.request('POST', `${RELEASES}/artifacts/${artifact.id}/links`);
  expect(link.json.url).toMatch(`/store${RELEASES}/artifacts/`);
  const { servers } = (await store.request('GET', '/api/v1/openapi.json')).json;
  expect(servers).toEqual([{ url: 'https://repo.test:8443/store' }]);
});

test.each([
  ['ARKVORY_DATABASE_URL', 'postgres://user:hunter2@db/store'],
  ['ARKVORY_ROLE', 'reader'],
  ['ARKVORY_CORS_ORIGINS', 'http://app.test'],
  ['ARKVORY_TRUSTED_PROXIES', '10.0.0.0/33'],
  ['ARKVORY_PUBLIC_URL', 'https://user:hunter2@repo.test'],
  ['ARKVORY_MAX_REQUESTS', '18'],
  ['ARKVORY_UPLOAD_DEADLINE_MS', '1000'],
  ['ARKVORY_DOWNLOAD_BYTES_PER_SECOND', '100'],
  ['ARKVORY_TLS_CERT_FILE', 'alone.pem'],
])('%s=%s stops the start and is named', async (variable, value) => {
  const env = { ARKVORY_DATA_DIR: scratchFolder(), ARKVORY_PORT: '0', [variable]: value };
  const { code, stderr } = await arkline(['store'], { env });
  expect([code, stderr]).toEqual([2, expect.stringContaining(variable)]);
  expect(stderr).not.toContain('hunter2');
});
