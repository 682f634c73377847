import SwaggerParser from '@apidevtools/swagger-parser';
import { expect, test } from 'vitest';
import { storeApi } from '../../src/contracts/store/api.js';
import { Surface } from '../../src/contracts/store/declare.js';
import { expectRefusal, RELEASES, sharedStore } from '../support/store.js';

const store = sharedStore({
  keys: { reader: { repositories: ['releases'], permissions: ['read'] } },
  env: { ARKVORY_MAX_OBJECT_BYTES: '1000' },
});
const read = async (path: string, token?: string) =>
  (await store.request('GET', `/api/v1/${path}`, { token })).json;

function operationsIn({ paths }: { paths: object }) {
  const all = Object.values(paths).flatMap((methods) =>
    Object.values<{ operationId: string }>(methods),
  );
  return Object.fromEntries(all.map((operation) => [operation.operationId, operation]));
}

async function catalogue(query: string, token?: string) {
  const items = [];
  for (let after = ''; ;) {
    const page = await read(`operations?${query}${after}`, token);
    items.push(...page.items);
    if (page.next === null) return items;
    after = `&after=${page.next}`;
  }
}

const idsIn = async (query: string, token?: string) =>
  (await catalogue(query, token)).map(({ operationId }): string => operationId);

test('capabilities give the limits in force, and flags only for what is served', async () => {
  expect(await read('capabilities')).toMatchObject({
    apiVersions: ['v1'],
    gatewayRole: 'api',
    features: { personalAccessTokens: true, selfRegistration: false, webhooks: false },
    limits: { maxObjectBytes: '1000', partBytes: 8_388_608, maxParts: 10_000, maxPageSize: 100 },
  });
  const preview = await store.request('POST', `${RELEASES}/retention/preview`);
  expect((await read('capabilities')).features.retentionPreview).toBe(preview.status !== 404);
});

test('the catalogue is sorted, paged and filtered by rights, repository and surface', async () => {
  const { reader } = store.keys;
  const ids = await idsIn('repository=releases&limit=7', reader);
  expect(ids).toEqual([...new Set(await idsIn('repository=releases', reader))].sort());
  expect(ids).toEqual(expect.arrayContaining(['headArtifactContent', 'getArtifactHead', 'login']));
  expect(ids).not.toContain('createUpload');
  expect(ids).not.toContain('listUsers');
  expect(await idsIn('surface=transfers')).toEqual([]);
  expect(await catalogue('surface=transfers&repository=releases')).toContainEqual({
    operationId: 'putUploadPart',
    method: 'put',
    path: '/api/v1/repositories/{repository}/uploads/{id}/parts/{index}',
    summary: 'Send one part.',
    surface: 'transfers',
    visibility: 'owned-resource',
    retry: 'reconcile-upload',
    requiredActions: ['upload.write'],
    conditions: ['resource-state', 'upload-owner'],
  });
  expectRefusal(
    await store.request('GET', '/api/v1/operations?repository=other'),
    404,
    'not_found',
  );
});

test.each(['operations?x=1', 'operations?limit=1&limit=2', 'openapi.json?surface=none'])(
  '%s is refused',
  async (path) => expectRefusal(await store.request('GET', `/api/v1/${path}`), 400, 'validation'),
);

test('the OpenAPI document is valid, whole and by surface, and the same for everyone', async () => {
  const whole = await read('openapi.json');
  expect(await read('openapi.json', store.keys.reader)).toEqual(whole);
  const bySurface = {};
  for (const surface of Surface.enum) {
    const document = await read(`openapi.json?surface=${surface}`);
    await SwaggerParser.validate(structuredClone(document));
    Object.assign(bySurface, operationsIn(document));
  }
  await SwaggerParser.validate(structuredClone(whole));
  expect(bySurface).toEqual(operationsIn(whole));
  expect(whole.paths['/api/v1/repositories/{repository}/raw/{assetPath}'].head).toMatchObject({
    operationId: 'downloadRawFileHead',
    'x-arkvory-surface': 'catalog',
    'x-arkvory-retry': 'read',
    'x-arkvory-gateway': 'writer-or-reader',
  });
});

test('no declared body takes unknown fields, at any depth', () => {
  const lenient: string[] = [];
  for (const { id, ...operation } of Object.values(storeApi)) {
    JSON.stringify('body' in operation && operation.body, (key, value) => {
      if (value?.type === 'object' && value.additionalProperties === undefined)
        lenient.push(id + key);
      return value;
    });
  }
  expect(lenient).toEqual([]);
});
