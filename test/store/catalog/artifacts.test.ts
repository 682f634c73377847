import { randomBytes, randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { newRepositories, repositoryAt } from '../../support/catalog.js';
import { identityOf } from '../../support/identity.js';
import { expectRefusal, sharedStore } from '../../support/store.js';

const store = sharedStore();

function attachment(artifactId: string, name = 'sbom.json') {
  return { name, kind: 'sbom', artifactId, description: '' };
}

test('artifacts are listed by id, and a full page always has a cursor', async () => {
  const { repo, other } = await newRepositories(store);
  await other.publish();
  const published = await Promise.all([1, 2, 3, 4].map(() => repo.publish()));
  const ids = published.map(({ id }) => id).sort();
  expect((await repo.all('/artifacts', { limit: '3' })).map(({ id }) => id)).toEqual(ids);
  const full = await repo.get('/artifacts', { limit: '4' });
  expect([full.next, full.items[0]]).toEqual([ids[3], await repo.get(`/artifacts/${ids[0]}`)]);
  expect(await repo.get('/artifacts', { after: full.next })).toEqual({ items: [], next: null });
});

test('annotations begin as the descriptor and are replaced whole', async () => {
  const { repo } = await newRepositories(store);
  const fields = { labels: ['nightly'], metadata: { branch: 'main' } };
  const { path } = await repo.publish(fields);
  const edit = (expectedRevision: number, value: object) =>
    repo.call('PUT', `${path}/annotations`, { expectedRevision, value });
  expect(await repo.get(`${path}/annotations`)).toEqual({
    revision: 0,
    ...fields,
    collections: [],
  });

  const edited = { revision: 1, labels: ['a', 'b'], metadata: {}, collections: ['été'] };
  expect((await edit(0, { labels: ['b', 'a', 'b'], collections: ['été'] })).json).toEqual(edited);
  expectRefusal(await edit(0, {}), 409, 'revision_mismatch');
  expectRefusal(await edit(1, { labels: ['a b'] }), 400, 'validation');
  expect(await repo.get(`${path}/annotations`)).toEqual(edited);
  expect((await repo.get(path)).descriptor).toMatchObject(fields);

  const raced = await Promise.all(['x', 'y', 'z'].map((label) => edit(1, { labels: [label] })));
  expect(raced.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 409, 409]);
});

test('attachments keep their history', async () => {
  const { repo, actor } = await newRepositories(store);
  const [build, sbom] = [await repo.publish(), await repo.publish()];
  const path = `${build.path}/attachments`;
  expect(await repo.get(path)).toEqual({ revision: 0, items: [], actor: null, createdAt: null });
  const sets = [];
  for (const items of [[attachment(sbom.id), attachment(sbom.id, 'again')], [], []]) {
    sets.unshift(await repo.must('PUT', path, { expectedRevision: sets.length, items }));
  }
  expect(await repo.get(path)).toEqual({ ...sets[0], revision: 3, actor });
  expect(await repo.all(`${path}/history`, { limit: '2' })).toEqual(sets);
  expect(await repo.get(`${path}/history`, { before: '2' })).toEqual({
    items: [sets[2]],
    next: null,
  });
  expectRefusal(
    await repo.call('PUT', path, { expectedRevision: 2, items: [] }),
    409,
    'revision_mismatch',
  );
});

test('a bad attachment is named, and changes nothing', async () => {
  const { repo, other } = await newRepositories(store);
  const [build, sbom, foreign] = [
    await repo.publish(),
    await repo.publish(),
    await other.publish(),
  ];
  for (const [second, status, field] of [
    [attachment(sbom.id, 'ÉTÉ'), 400, '/items/1/name'],
    [attachment(sbom.id, 'spaced '), 400, '/items/1/name'],
    [attachment(build.id), 400, '/items/1/artifactId'],
    [attachment(foreign.id), 404, '/items/1/artifactId'],
  ] as const) {
    const body = { expectedRevision: 0, items: [attachment(sbom.id, 'été'), second] };
    const answer = await repo.call('PUT', `${build.path}/attachments`, body);
    expect([answer.status, answer.json.details[0].field]).toEqual([status, field]);
  }
  expect((await repo.remove(sbom)).outcome).toBe('deleted');
});

test('deletion waits for every blocker, and is final', async () => {
  const { repo } = await newRepositories(store);
  const [artifact, build] = [await repo.publish({}, 'held'), await repo.publish()];
  const { id, path } = artifact;
  await repo.must('POST', `${path}/references`, { key: 'deploy/eu:1' });
  await repo.must('PUT', '/asset', { path: 'app', artifactId: id, expectedRevision: 0 });
  await repo.must('PUT', '/asset', { path: 'app', artifactId: build.id, expectedRevision: 1 });
  await repo.must('PUT', `${build.path}/attachments`, {
    expectedRevision: 0,
    items: [attachment(id)],
  });
  await repo.must('PUT', `${build.path}/attachments`, { expectedRevision: 1, items: [] });
  await repo.must('PUT', `${path}/stages/prod`);
  await repo.must('PUT', `${path}/annotations`, { expectedRevision: 0, value: {} });

  const blockers = ['reference', 'asset_history', 'attachment_history', 'promotion_stage'];
  expect(await repo.get(`${path}/deletion`)).toMatchObject({
    id,
    size: '4',
    annotationRevision: 1,
    blockers,
  });
  expect(await repo.remove(artifact, 0)).toEqual({ id, outcome: 'changed', blockers: [] });
  for (const release of [
    () => repo.must('DELETE', `${path}/references`, { key: 'deploy/eu:1' }),
    () => repo.must('DELETE', '/asset', { path: 'app', expectedRevision: 2 }),
    () => repo.remove(build),
    () => repo.must('DELETE', `${path}/stages/prod`),
  ]) {
    expect(await repo.remove(artifact, 1)).toEqual({ id, outcome: 'protected', blockers });
    await release();
    blockers.shift();
  }

  expect(await repo.remove(artifact, 1)).toEqual({ id, outcome: 'deleted', blockers: [] });
  expect((await repo.remove(artifact)).outcome).toBe('already_deleted');
  expect((await repo.remove({ path: `/artifacts/${randomUUID()}` })).outcome).toBe('not_found');
  for (const part of ['', '/content', '/annotations', '/attachments', '/stages', '/deletion']) {
    expectRefusal(await repo.call('GET', path + part), 404, 'not_found');
  }
  expect([await repo.all('/artifacts'), await repo.all('/search')]).toEqual([[], []]);
  expect((await repo.get(`/uploads/${id}`)).status).toBe('cancelled');
});

test('deleting an artifact leaves the content that others share', async () => {
  const { repo, other } = await newRepositories(store);
  const bytes = randomBytes(200_000);
  const [gone, kept] = [await repo.publish({}, bytes), await other.publish({}, bytes)];
  await repo.remove(gone);
  expect((await other.call('GET', `${kept.path}/content`)).bytes.equals(bytes)).toBe(true);
  expect((await other.remove(gone)).outcome).toBe('not_found');
});

test('only its owner can lift a reference', async () => {
  const { repo } = await newRepositories(store);
  const { session } = await identityOf(store).newUser({ [repo.name]: 'write' });
  const colleague = repositoryAt(store, repo.name, session);
  const artifact = await repo.publish();
  const request = [`${artifact.path}/references`, { key: 'live' }] as const;
  await repo.must('POST', ...request);
  await colleague.must('POST', ...request);
  expect((await colleague.call('DELETE', ...request)).status).toBe(204);
  expect((await colleague.call('DELETE', ...request)).status).toBe(204);
  expect((await repo.remove(artifact)).blockers).toEqual(['reference']);
});

test('the audit and the feed hold each real change once, in order', async () => {
  const { repo, other, actor } = await newRepositories(store);
  expect(await repo.get('/changes')).toEqual({ items: [], next: null, head: '0' });
  const { id, path } = await repo.publish();
  for (const method of ['POST', 'POST', 'DELETE', 'DELETE']) {
    await repo.must(method, `${path}/references`, { key: 'k' });
  }
  for (const method of ['PUT', 'PUT', 'DELETE', 'DELETE'])
    await repo.must(method, `${path}/stages/qa`);
  await repo.must('PUT', '/asset', { path: 'a/b', artifactId: id, expectedRevision: 0 });
  await repo.call('PUT', '/asset', { path: 'a/b', artifactId: id, expectedRevision: 0 });
  await repo.must('DELETE', '/asset', { path: 'a/b', expectedRevision: 1 });
  await repo.remove({ path });
  await other.publish();

  const changes = await repo.all('/changes', { limit: '3' });
  expect(changes.map(({ action, detail }) => [action, detail])).toEqual([
    ['artifact.publish', null],
    ['reference.add', null],
    ['reference.remove', null],
    ['stage.add', 'qa'],
    ['stage.remove', 'qa'],
    ['asset.replace', 'a/b'],
    ['asset.delete', 'a/b'],
    ['artifact.delete', null],
  ]);
  expect(await repo.all('/audit', { limit: '3' })).toMatchObject(
    changes.map(({ sequence, action }) => ({ sequence, action, actor, artifactId: id })),
  );
  const end = { items: [], next: null, head: changes.at(-1).sequence };
  expect(await repo.get('/changes', { after: '9'.repeat(19) })).toEqual(end);
});
