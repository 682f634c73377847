import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { newRepositories, repositoryAt, upack } from '../../support/catalog.js';
import { binding, identityOf } from '../../support/identity.js';
import { expectRefusal, sharedStore } from '../../support/store.js';

const store = sharedStore();
const APP = { name: 'app', version: '1.0.0' };

test('a stage keeps its first time and comment, and an artifact holds 16', async () => {
  const { repo, actor } = await newRepositories(store);
  const { id, path } = await repo.publish();
  const first = await repo.must('PUT', `${path}/stages/qa`, { comment: 'first' });
  expect(first).toMatchObject({ artifactId: id, stage: 'qa', comment: 'first', actor });
  const more = Array.from({ length: 16 }, (_, index) =>
    repo.call('PUT', `${path}/stages/s${index}`),
  );
  const refused = (await Promise.all(more)).filter(({ status }) => status !== 200);
  expect(refused).toHaveLength(1);
  expectRefusal(refused[0]!, 409, 'stage_limit');
  expect(await repo.must('PUT', `${path}/stages/qa`, { comment: 'second' })).toEqual(first);
  const { items, next } = await repo.get(`${path}/stages`);
  expect([items.length, next]).toEqual([16, null]);
  expect(await repo.all(`${path}/stages`, { limit: '5' })).toEqual(items);
});

test('stages are listed by artifact and stage', async () => {
  const { repo } = await newRepositories(store);
  const ids = (await Promise.all([1, 2, 3].map(() => repo.publish()))).map(({ id }) => id).sort();
  const held = ids.flatMap((id) => [`${id}/prod`, `${id}/qa`]);
  for (const entry of held) await repo.must('PUT', `/artifacts/${entry.replace('/', '/stages/')}`);
  const list = async (query = {}) =>
    (await repo.all('/stages', { limit: '1', ...query })).map(
      (row) => `${row.artifactId}/${row.stage}`,
    );
  expect(await list()).toEqual(held);
  expect((await repo.get('/stages', { limit: '3' })).next).toBe(held[2]);
  expect(await list({ stage: 'qa', ids: `${ids[2]},${ids[0]}` })).toEqual([held[1], held[5]]);
  expectRefusal(await repo.call('GET', '/stages?after=nonsense'), 400, 'validation');
});

test('a copy shares the bytes, carries annotations and the package, and may be repeated', async () => {
  const { repo, other, actor } = await newRepositories(store);
  const bytes = await upack(APP, randomBytes(100_000).toString('hex'));
  const { id, path } = await repo.publish({ labels: ['built'] }, bytes);
  const value = { labels: ['tested'], metadata: { by: 'ci' }, collections: ['2026'] };
  await repo.must('PUT', `${path}/annotations`, { expectedRevision: 0, value });
  await repo.must('POST', `${path}/package`);
  await repo.must('PUT', `${path}/stages/qa`);
  const files = store.segmentFiles();

  const request = { target: other.name, stages: ['prod'], comment: 'go' };
  const { status, json } = await repo.call('POST', `${path}/promote`, request);
  const source = { sourceRepository: repo.name, sourceArtifactId: id };
  expect([status, json]).toMatchObject([
    201,
    { ...source, repository: other.name, mode: 'copy', created: true, stages: ['prod'] },
  ]);
  const again = await repo.call('POST', `${path}/promote`, request);
  expect([again.status, again.json]).toEqual([200, { ...json, created: false }]);
  expect(store.segmentFiles()).toEqual(files);
  expect(await other.get(`/artifacts/${json.artifactId}/annotations`)).toMatchObject(value);
  expect(await other.all('/search', { label: 'tested' })).toMatchObject([{ stages: ['prod'] }]);
  expect(await repo.all(`${path}/promotions`, { limit: '1' })).toMatchObject([
    { action: 'stage.added', stage: 'qa', mode: null, peerRepository: null },
    { action: 'promoted', mode: 'copy', peerArtifactId: json.artifactId, comment: 'go', actor },
  ]);
  expect(await other.all('/promotions')).toMatchObject([
    { action: 'received', peerRepository: repo.name, peerArtifactId: id },
    { action: 'stage.added', stage: 'prod', comment: 'go' },
  ]);

  await repo.must('DELETE', `${path}/stages/qa`);
  expect((await repo.remove({ path }, 1)).outcome).toBe('deleted');
  const download = await other.call('GET', '/packages/content?name=app&stage=prod');
  expect(download.bytes.equals(bytes)).toBe(true);
});

test('a move takes the stages along, unless something holds the source', async () => {
  const { repo, other } = await newRepositories(store);
  const { path } = await repo.publishPackage(APP);
  await repo.must('PUT', `${path}/stages/qa`);
  await repo.must('POST', `${path}/references`, { key: 'live' });
  const move = () =>
    repo.call('POST', `${path}/promote`, { target: other.name, mode: 'move', stages: ['prod'] });
  expectRefusal(await move(), 409, 'state_conflict');
  expect([await other.all('/changes'), await repo.all('/stages')]).toMatchObject([
    [],
    [{ stage: 'qa' }],
  ]);

  await repo.must('DELETE', `${path}/references`, { key: 'live' });
  const { status, json } = await move();
  expect([status, json.stages]).toEqual([201, ['prod', 'qa']]);
  expect(await move()).toMatchObject({ status: 200, json: { ...json, created: false } });
  expectRefusal(await repo.call('GET', path), 404, 'not_found');
  expect([await repo.all('/packages'), await repo.all('/stages')]).toEqual([[], []]);
  const resolved = await other.get('/packages/resolve', { name: 'app', stage: 'qa' });
  expect(resolved.artifactId).toBe(json.artifactId);
});

test('a move after a copy keeps that copy, and a deleted copy is made anew', async () => {
  const { repo, other } = await newRepositories(store);
  const { path } = await repo.publish();
  const promote = (mode: string) =>
    repo.must('POST', `${path}/promote`, { target: other.name, mode });
  await other.remove({ path: `/artifacts/${(await promote('copy')).artifactId}` });
  const copy = await promote('copy');
  expect(copy.created).toBe(true);
  expect(await promote('move')).toEqual({ ...copy, mode: 'move', created: false });
  expect(await repo.all('/artifacts')).toEqual([]);
});

test('a version that the target has is reused only if the bytes are equal', async () => {
  const { repo, other } = await newRepositories(store);
  const bytes = await upack(APP);
  const [source, twin] = [await repo.publish({}, bytes), await other.publish({}, bytes)];
  await repo.must('POST', `${source.path}/package`);
  await other.must('POST', `${twin.path}/package`);
  const promote = ({ path }: { path: string }) =>
    repo.call('POST', `${path}/promote`, { target: other.name });
  expect(await promote(source)).toMatchObject({ status: 200, json: { artifactId: twin.id } });

  await other.publishPackage({ ...APP, version: '2.0.0' }, 'theirs');
  const clash = await repo.publishPackage({ ...APP, version: '2.0.0' }, 'ours');
  expectRefusal(await promote(clash), 409, 'version_exists');
  expect(await other.all('/artifacts')).toHaveLength(2);
});

test('promotion needs its right in the target, and a move in the source too', async () => {
  const { repo, other } = await newRepositories(store);
  const { path } = await repo.publish();
  const { secret } = await identityOf(store).keyWith(
    binding(repo.name, 'artifact.read', 'content.read'),
    binding(other.name, 'artifact.promote'),
  );
  const promote = (target: string, mode = 'copy') =>
    repositoryAt(store, repo.name, secret).call('POST', `${path}/promote`, { target, mode });
  expectRefusal(await promote('releases'), 403, 'permission_missing');
  expectRefusal(await promote(other.name, 'move'), 403, 'permission_missing');
  expectRefusal(await promote(repo.name), 400, 'validation', [
    { field: '/target', problem: 'invalid' },
  ]);
  expect((await promote(other.name)).status).toBe(201);
});
