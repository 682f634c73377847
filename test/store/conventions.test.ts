import { expect, test } from 'vitest';
import { eventually, expectRefusal, RELEASES, sha256, sharedStore } from '../support/store.js';

const store = sharedStore();
const descriptor = { name: 'a.txt', size: '1', sha256: sha256('a') };
const JSON_HEADERS = { 'content-type': 'application/json', 'idempotency-key': 'k' };
const create = (options: object) =>
  store.request('POST', `${RELEASES}/uploads`, { headers: JSON_HEADERS, ...options });

test('probes are public; readiness and metrics need a credential', async () => {
  const open = { token: null };
  expect((await store.request('GET', '/health/live', open)).json).toEqual({ status: 'ok' });
  expect((await store.request('GET', '/health/status', open)).json).toEqual({ status: 'ready' });
  expectRefusal(await store.request('GET', '/health/ready', open), 401, 'credential_missing');
  expect((await store.request('GET', '/health/ready')).json).toMatchObject({
    status: 'ready',
    role: 'api',
  });
  const metrics = await store.request('GET', '/health/metrics');
  expect(metrics.headers['content-type']).toContain('text/plain; version=0.0.4');
  expect(String(metrics.bytes)).toContain(
    'arkvory_http_requests_total{method="GET",route="/health/live",status_class="2xx"} 1',
  );
});

test("every answer has the server's own request id, which the access log repeats", async () => {
  const { headers } = await store.request('GET', '/api/v1/auth/me?token=hidden', {
    headers: { 'x-request-id': 'chosen-by-client' },
  });
  expect(headers['cache-control']).toBe('private, no-store');
  expect(headers['x-request-id']).toMatch(/^[0-9a-f-]{36}$/);
  const { output } = store.process;
  await eventually(() => expect(output.stdout).toContain(headers['x-request-id']));
  expect(output.stdout).not.toContain('hidden');
  expect(output.stdout).not.toContain(store.recoveryKey);
});

test('a GET has a HEAD twin', async () => {
  const get = await store.request('GET', '/api/v1/auth/me');
  const head = await store.request('HEAD', '/api/v1/auth/me');
  expect([head.status, head.headers['content-length']]).toEqual([200, String(get.bytes.length)]);
});

test('unknown routes, methods and malformed addresses get the envelope', async () => {
  expectRefusal(await store.request('GET', '/api/v1/nothing'), 404, 'route_not_found');
  const wrongMethod = await store.request('POST', '/api/v1/auth/me');
  expectRefusal(wrongMethod, 405, 'method_not_allowed');
  expect(wrongMethod.headers.allow).toBe('GET, HEAD');
  expectRefusal(await store.request('GET', `${RELEASES}/raw/%ff`), 400, 'validation');
});

test.each([
  [`${RELEASES}/artifacts/ABC`, 'id', 'format'],
  ['/api/v1/repositories/Releases/assets/page', 'repository', 'format'],
  [`${RELEASES}/assets/page?limit=101`, 'limit', 'range'],
  [`${RELEASES}/assets/page?limit=0x10`, 'limit', 'type'],
  [`${RELEASES}/assets/page?prefix=a&prefix=b`, 'prefix', 'type'],
  [`${RELEASES}/assets/page?prefx=a`, 'prefx', 'unknown_field'],
  [`${RELEASES}/asset`, 'path', 'required'],
  [`${RELEASES}/asset?path=a/../b`, 'path', 'format'],
])('%s names its bad parameter', async (path, field, problem) => {
  expectRefusal(await store.request('GET', path), 400, 'validation', [{ field, problem }]);
});

test.each([
  [{ extra: 1 }, '/extra', 'unknown_field'],
  [{ sha256: undefined }, '/sha256', 'required'],
  [{ size: 1 }, '/size', 'type'],
  [{ size: '01' }, '/size', 'format'],
  [{ size: '10737418240001' }, '/size', 'range'],
  [{ name: '..' }, '/name', 'format'],
  [{ name: '\ud800' }, '/name', 'format'],
  [{ name: 'x'.repeat(241) }, '/name', 'length'],
  [{ labels: ['ok', 'not ok'] }, '/labels/1', 'format'],
  [{ metadata: { constructor: 'x' } }, '/metadata/constructor', 'format'],
])('a body with %j names its bad field', async (fields, field, problem) => {
  const answer = await create({ json: { ...descriptor, ...fields } });
  expectRefusal(answer, 400, 'validation', [{ field, problem }]);
});

test('a body must be JSON of at most 64 KiB, with or without a byte-order mark', async () => {
  expectRefusal(await create({ body: '{' }), 400, 'malformed_json');
  expectRefusal(await create({}), 400, 'validation');
  expectRefusal(await create({ body: ' '.repeat(65_537) }), 413, 'body_too_large');
  const asText = { ...JSON_HEADERS, 'content-type': 'text/plain' };
  expectRefusal(await create({ body: '{}', headers: asText }), 415, 'unsupported_media_type');
  expect((await create({ body: `\ufeff${JSON.stringify(descriptor)}\r\n` })).status).toBe(201);
});
