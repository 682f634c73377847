import { expect, test } from 'vitest';
import { newRepositories } from '../../support/catalog.js';
import { expectRefusal, sharedStore } from '../../support/store.js';

const store = sharedStore();

test('a path is pointed by compare-and-swap, at an artifact of its repository', async () => {
  const { repo, other } = await newRepositories(store);
  const [own, foreign] = [await repo.publish(), await other.publish()];
  const point = (artifactId: string, expectedRevision: number) =>
    repo.call('PUT', '/asset', { path: 'a/b', artifactId, expectedRevision });
  expectRefusal(await point(foreign.id, 0), 404, 'not_found');
  expectRefusal(await point(own.id, 1), 409, 'revision_mismatch');
  expect((await point(own.id, 0)).json).toEqual({ path: 'a/b', revision: 1, artifactId: own.id });
  expectRefusal(await point(own.id, 0), 409, 'revision_mismatch');
});

test('a restore appends a revision, and cannot be replayed', async () => {
  const { repo, actor } = await newRepositories(store);
  const path = 'app.conf';
  const { artifact } = (await repo.put(path, 'one')).json;
  await repo.put(path, 'two');
  const restore = (sourceRevision: number) =>
    repo.call('POST', '/asset/restore', { path, sourceRevision, expectedRevision: 2 });
  expectRefusal(await restore(7), 404, 'not_found');
  expect((await restore(1)).json).toEqual({ path, revision: 3, artifactId: artifact.id });
  expectRefusal(await restore(1), 409, 'revision_mismatch');
  expect(String((await repo.call('GET', `/raw/${path}`)).bytes)).toBe('one');

  const history = await repo.all('/asset/history', { path, limit: '2' });
  expect(history).toMatchObject([
    { revision: 3, sourceRevision: 1, actor },
    { revision: 2, sourceRevision: null },
    { revision: 1, sourceRevision: null },
  ]);
  expect(await repo.all('/asset/history', { path, before: '3', limit: '1' })).toEqual(
    history.slice(1),
  );
  expect(await repo.get('/asset/revision', { path, revision: '2' })).toEqual(history[1]);
  for (const query of [`revision?path=${path}&revision=4`, 'history?path=other']) {
    expectRefusal(await repo.call('GET', `/asset/${query}`), 404, 'not_found');
  }
});

test('deleting a path takes its history and leaves its artifacts', async () => {
  const { repo } = await newRepositories(store);
  for (const content of ['one', 'two']) await repo.put('old', content);
  await repo.put('old/kept', 'three');
  const remove = (expectedRevision: number) =>
    repo.call('DELETE', '/asset', { path: 'old', expectedRevision });
  expectRefusal(await remove(1), 409, 'revision_mismatch');
  expect((await remove(2)).status).toBe(204);
  expectRefusal(await remove(2), 404, 'not_found');
  expectRefusal(await repo.call('GET', '/raw/old'), 404, 'not_found');
  expect(await repo.all('/assets')).toMatchObject([{ path: 'old/kept' }]);
  expect(await repo.all('/artifacts')).toHaveLength(3);
  expect((await repo.put('old', 'two')).json).toMatchObject({ revision: 1, created: true });
});

test('up to 1,000 paths come at once, and more only in pages', async () => {
  const { repo } = await newRepositories(store);
  await repo.put('other', '');
  for (let folder = 0; folder < 20; folder++) {
    await Promise.all(
      Array.from({ length: 50 }, (_, file) => repo.put(`many/${folder}/${file}`, '')),
    );
  }
  const { items, next } = await repo.get('/assets', { prefix: 'many/' });
  expect([items.length, next]).toEqual([1000, null]);
  expectRefusal(await repo.call('GET', '/assets'), 400, 'validation', [
    { field: 'prefix', problem: 'range' },
  ]);
  expect(await repo.all('/assets', { limit: '100' })).toHaveLength(1001);
});
