import fc from 'fast-check';
import semver from 'semver';
import { expect, test } from 'vitest';
import { newRepositories, upack } from '../../support/catalog.js';
import { expectRefusal, sharedStore } from '../../support/store.js';

const store = sharedStore();

test('a version belongs to one artifact for good, whatever its case', async () => {
  const { repo, other } = await newRepositories(store);
  const first = await repo.publishPackage({ group: 'Tools', name: 'App', version: '1.0.0-RC' });
  expect((await repo.call('POST', `${first.path}/package`)).status).toBe(200);
  const lower = { group: 'tools', name: 'app', version: '1.0.0-rc' };
  expect(await repo.get('/packages/resolve', lower)).toMatchObject({
    name: 'App',
    artifactId: first.id,
  });

  const { path } = await repo.publish({}, await upack(lower));
  expectRefusal(await repo.call('POST', `${path}/package`), 409, 'version_exists');
  await repo.remove(first);
  expectRefusal(await repo.call('POST', `${path}/package`), 409, 'version_exists');
  expectRefusal(
    await repo.call('GET', `/packages/resolve?${new URLSearchParams(lower)}`),
    404,
    'not_found',
  );
  const actions = (await repo.all('/changes')).map(({ action }) => action);
  expect(actions.filter((action) => action === 'package.register')).toHaveLength(1);
  await other.publishPackage(lower);
});

test('packages are listed in every order, under every filter', async () => {
  const { repo } = await newRepositories(store);
  const ranks = {
    group: ['', 'a', 'B/c'],
    name: ['x', 'Y'],
    version: ['1.2.0-9', '1.2.0-10', '1.2.0', '1.10.0'],
  };
  const all = ranks.group.flatMap((group) =>
    ranks.name.flatMap((name) => ranks.version.map((version) => ({ group, name, version }))),
  );
  for (const manifest of all.toReversed()) await repo.publishPackage(manifest);

  for (const filter of [
    {},
    { group: '' },
    { group: 'b/C' },
    { name: 'y' },
    { group: 'A', name: 'X' },
  ]) {
    const matching = all.filter((manifest) =>
      Object.entries(filter).every(
        ([key, value]) => manifest[key].toLowerCase() === value.toLowerCase(),
      ),
    );
    for (const [sort, rank] of Object.entries(ranks)) {
      const expected = matching.toSorted((a, b) => rank.indexOf(a[sort]) - rank.indexOf(b[sort]));
      const query = { ...filter, sort, limit: '3' };
      expect(await repo.all('/packages', query)).toMatchObject(expected);
      expect(await repo.all('/packages', { ...query, direction: 'desc' })).toMatchObject(
        expected.toReversed(),
      );
    }
  }

  const { items, groups, next } = await repo.get('/packages', { limit: '9', groupBy: 'package' });
  const ids = items.map(({ artifactId }) => artifactId);
  expect(groups).toEqual([
    { group: '', name: 'x', artifactIds: ids.slice(0, 4) },
    { group: '', name: 'Y', artifactIds: ids.slice(4, 8) },
    { group: 'a', name: 'x', artifactIds: ids.slice(8) },
  ]);
  expect((await repo.get('/packages', { limit: '8', groupBy: 'group' })).groups).toEqual([
    { group: '', name: null, artifactIds: ids.slice(0, 8) },
  ]);
  expect((await repo.get('/packages')).groups).toEqual([]);
  expectRefusal(await repo.call('GET', `/packages?sort=name&after=${next}`), 400, 'validation');
});

test('a range resolves as the semver library would choose', async () => {
  const { repo } = await newRepositories(store);
  const number = fc.constantFrom(0, 1, 2, 10);
  const suffix = fc.constantFrom(
    '',
    '',
    '',
    '-0',
    '-2',
    '-10',
    '-a',
    '-a.1',
    '-a-',
    '-a.b',
    '-b',
    '+5',
  );
  const version = fc
    .tuple(number, number, number, suffix)
    .map(([a, b, c, rest]) => `${a}.${b}.${c}${rest}`);
  const versions = [...new Set(fc.sample(version, { seed: 1, numRuns: 150 }))];
  const published = [];
  for (const text of versions)
    published.push(await repo.publishPackage({ name: 'app', version: text }));
  // Staged in an order that has nothing to do with the versions.
  const staged = versions.slice(0, 50);
  for (const { path } of published.slice(0, 50)) await repo.must('PUT', `${path}/stages/qa`);

  const partial = fc.oneof(
    fc.constantFrom(...versions),
    version,
    fc.tuple(number, fc.constantFrom('', '.x', '.1', '.2.x')).map((parts) => parts.join('')),
  );
  const comparator = fc
    .tuple(fc.constantFrom('', '^', '~', '>', '>=', '<', '<='), partial)
    .map((parts) => parts.join(''));
  const alternative = fc.oneof(
    comparator,
    fc.tuple(comparator, comparator).map((parts) => parts.join(' ')),
    fc.tuple(partial, partial).map((parts) => parts.join(' - ')),
  );
  const range = fc
    .array(alternative, { minLength: 1, maxLength: 2 })
    .map((parts) => parts.join(' || '));
  const scope = fc.constantFrom('', '&stage=qa', '&stage=qa&order=promoted');

  await fc.assert(
    fc.asyncProperty(range, fc.boolean(), scope, async (text, includePrerelease, more) => {
      const pool = (more ? staged : versions).filter((one) =>
        semver.satisfies(one, text, { includePrerelease }),
      );
      if (!more.includes('promoted')) pool.sort(semver.compareBuild);
      const query = `name=app&range=${encodeURIComponent(text)}&prerelease=${includePrerelease}${more}`;
      const { status, json } = await repo.call('GET', `/packages/resolve?${query}`);
      expect([status, json.version]).toEqual([pool.length > 0 ? 200 : 404, pool.at(-1)]);
    }),
    { seed: 1, numRuns: 600 },
  );
});

test('a stage counts from when it was set, before registration or after', async () => {
  const { repo } = await newRepositories(store);
  const older = await repo.publish({}, await upack({ name: 'app', version: '1.0.0' }));
  const { promotedAt } = await repo.must('PUT', `${older.path}/stages/prod`);
  await repo.must('POST', `${older.path}/package`);
  const newer = await repo.publishPackage({ name: 'app', version: '2.0.0' });
  await repo.publishPackage({ name: 'app', version: '3.0.0-beta' });
  const resolve = (query = {}) => repo.get('/packages/resolve', { name: 'app', ...query });
  expect(await resolve()).toMatchObject({ version: '2.0.0', stagedAt: null, stages: [] });
  expect((await resolve({ prerelease: 'true' })).version).toBe('3.0.0-beta');
  expect(await resolve({ stage: 'prod' })).toMatchObject({
    version: '1.0.0',
    stagedAt: promotedAt,
    stages: ['prod'],
  });
  await expect(resolve({ version: '2.0.0', stage: 'prod' })).rejects.toThrow('404');

  await repo.must('PUT', `${newer.path}/stages/prod`);
  await repo.must('DELETE', `${older.path}/stages/prod`);
  await repo.must('PUT', `${older.path}/stages/prod`);
  expect((await resolve({ stage: 'prod' })).version).toBe('2.0.0');
  const { headers } = await repo.call(
    'GET',
    '/packages/content?name=app&stage=prod&order=promoted',
  );
  expect(headers).toMatchObject({
    'x-arkvory-package-version': '1.0.0',
    'x-arkvory-artifact-id': older.id,
  });
});

test.each([
  ['version=1.0.0&range=1.x', 'range', 'invalid'],
  ['version=1.0', 'version', 'format'],
  ['range=newest', 'range', 'format'],
  ['order=promoted', 'stage', 'required'],
])('the selector %s is refused', async (query, field, problem) => {
  const answer = await store.request(
    'GET',
    `/api/v1/repositories/releases/packages/resolve?name=app&${query}`,
  );
  expectRefusal(answer, 400, 'validation', [{ field, problem }]);
});
