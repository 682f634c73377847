import fc from 'fast-check';
import { expect, test } from 'vitest';
import { newRepositories } from '../../support/catalog.js';
import type { TestRepository } from '../../support/catalog.js';
import { identityOf } from '../../support/identity.js';
import { eventually, expectRefusal, sharedStore } from '../../support/store.js';

const store = sharedStore();
const { sql, fill } = identityOf(store);

const idsOf = (items: { id: string }[]) => items.map(({ id }) => id);
const blocksOf = ({ name }: TestRepository, measure: string) =>
  sql(`select ${measure} from searchBlocks where repository = ?`, name);

async function inGroups<Item>(items: Item[], work: (item: Item) => Promise<unknown>) {
  for (let start = 0; start < items.length; start += 64) {
    await Promise.all(items.slice(start, start + 64).map(work));
  }
}

const BALLAST = {
  name: '#',
  metadata: Object.fromEntries(
    Array.from({ length: 32 }, (_, key) => [`k${key}`, '#'.repeat(1024)]),
  ),
};

/** Publishes large artifacts until all that was queued before has moved into a block. */
async function seal(repo: TestRepository) {
  const before = blocksOf(repo, 'max(id)');
  const ballast = await Promise.all(Array.from({ length: 64 }, () => repo.publish(BALLAST)));
  await eventually(() => expect(blocksOf(repo, 'max(id)')).not.toBe(before));
  return ballast;
}

async function search(repo: TestRepository, query: Record<string, string>) {
  return (await repo.all('/search', query)).filter(({ name }) => name !== BALLAST.name);
}

test.each([
  ['queued', async () => {}],
  ['indexed', seal],
])('q is a literal substring in any case, of %s artifacts', async (_state, settle) => {
  const { repo, other } = await newRepositories(store);
  const names = ['Straße.zip', 'ΟΔΟΣ.tar', 'Cafe\u0301 😀', '100%_done!', 'Отчёт', 'plain'];
  for (const name of names) await repo.publish({ name, metadata: { note: 'Nightly "RUN"' } });
  await other.publish({ name: 'plain' });
  await settle(repo);
  for (const [q, expected] of [
    ['STRASSE', ['Straße.zip']],
    ['οδος', ['ΟΔΟΣ.tar']],
    ['CAFÉ', ['Cafe\u0301 😀']],
    ['😀', ['Cafe\u0301 😀']],
    ['%', ['100%_done!']],
    ['_done!', ['100%_done!']],
    ['ЧЁ', ['Отчёт']],
    ['p_ain', []],
    ['note', []],
    ['plain\nnightly', []],
    ['ly "run', names],
    ['', names],
  ] as const) {
    const hits = await search(repo, { q });
    expect(new Set(hits.map(({ name }) => name)), q).toEqual(new Set(expected));
  }
});

test('a metadata key and value come only as a pair', async () => {
  const { repo } = await newRepositories(store);
  const { id } = await repo.publish({ metadata: { empty: '' } });
  expect(idsOf(await repo.all('/search', { metadataKey: 'empty', metadataValue: '' }))).toEqual([
    id,
  ]);
  for (const [query, field] of [
    ['metadataKey=empty', 'metadataValue'],
    ['metadataValue=', 'metadataKey'],
  ] as const) {
    expectRefusal(await repo.call('GET', `/search?${query}`), 400, 'validation', [
      { field, problem: 'required' },
    ]);
  }
});

test('searches agree with a full scan through edits, deletions and a crash', async () => {
  const { repo } = await newRepositories(store);
  const text = (maxLength: number) =>
    fc.string({ unit: fc.constantFrom(...'aabB01é-'.split('')), minLength: 1, maxLength });
  const tag = fc.constantFrom('x', 'x', 'X', 'y');
  const tags = fc.uniqueArray(tag, { maxLength: 2 });
  const metadata = fc.dictionary(fc.constantFrom('k', 'l'), text(4));
  const annotations = fc.record({ labels: tags, collections: tags, metadata });
  const filter = fc.record(
    { q: text(5), label: tag, collection: tag, metadataValue: text(1) },
    { requiredKeys: [] },
  );
  const model = new Map<string, { name: string; revision: number; value }>();

  const expectAgreement = (seed: number) =>
    fc.assert(
      fc.asyncProperty(filter, async (query) => {
        const { q = '', label, collection, metadataValue } = query;
        const expected = [...model].filter(
          ([, { name, value }]) =>
            [name, ...Object.values<string>(value.metadata)].some((one) =>
              one.toLowerCase().includes(q.toLowerCase()),
            ) &&
            (!label || value.labels.includes(label)) &&
            (!collection || value.collections.includes(collection)) &&
            (!metadataValue || value.metadata.k === metadataValue),
        );
        const hits = await search(repo, {
          ...query,
          ...(metadataValue && { metadataKey: 'k' }),
        });
        expect(idsOf(hits)).toEqual(expected.map(([id]) => id).sort());
      }),
      { seed, numRuns: 60 },
    );

  for (const seed of [1, 2, 3]) {
    await inGroups(
      fc.sample(fc.tuple(text(12), tags, metadata), { seed, numRuns: 300 }),
      async (fields) => {
        const [name, labels, entries] = fields;
        const { id } = await repo.publish({ name, labels, metadata: entries });
        model.set(id, { name, revision: 0, value: { labels, metadata: entries, collections: [] } });
      },
    );
    await seal(repo);
    const edits = fc.sample(annotations, { seed, numRuns: model.size });
    await inGroups([...[...model].entries()], async ([index, [id, artifact]]) => {
      const path = `/artifacts/${id}`;
      if (index % 7 === seed) {
        await repo.remove({ path }, artifact.revision);
        model.delete(id);
      } else if (index % 3 === 0) {
        artifact.value = edits[index];
        await repo.must('PUT', `${path}/annotations`, {
          expectedRevision: artifact.revision++,
          value: artifact.value,
        });
      }
    });
    if (seed === 2) {
      await store.stop('SIGKILL');
      await store.start();
    }
    await expectAgreement(seed);
  }
});

test('artifacts whose ids begin alike are told apart', async () => {
  const { repo } = await newRepositories(store);
  const ids = ['1', '2', '3'].map((digit) => `abcdef01-000${digit}-4000-8000-000000000000`);
  for (const [index, id] of ids.entries()) {
    const upload = await repo.reserve({ name: `twin${index}` }, Buffer.from(id));
    sql('update uploads set id = ? where id = ?', id, upload.id);
    await repo.send(`/uploads/${id}/content`, Buffer.from(id));
    await seal(repo);
  }
  expect(idsOf(await search(repo, { q: 'twin', limit: '1' }))).toEqual(ids);
  await repo.remove({ path: `/artifacts/${ids[1]}` });
  await seal(repo);
  expect(idsOf(await search(repo, { q: 'twin' }))).toEqual([ids[0], ids[2]]);
  expect(idsOf(await search(repo, { q: 'twin0' }))).toEqual([ids[0]]);
});

test('the index shrinks with the repository, and keeps what is left', async () => {
  const { repo } = await newRepositories(store);
  const kept = [];
  const ballast = [];
  for (let block = 0; block < 3; block++) {
    kept.push((await repo.publish({ name: 'kept' })).id);
    ballast.push(...(await seal(repo)));
  }
  await inGroups(ballast, (artifact) => repo.remove(artifact));
  await seal(repo);
  expect(blocksOf(repo, 'count(*)')).toBe(1);
  expect(idsOf(await search(repo, { q: 'kept' }))).toEqual(kept.sort());
});

test('a search that meets only false candidates stops early, and goes on from its cursor', async () => {
  const { repo } = await newRepositories(store);
  const { id } = await repo.publish({ name: 'needle' });
  const columns = 'repository, slot, weight, tags, text';
  fill(11_000, `insert into searchQueue (${columns}) select ?, n, 0, '', 'NEEDLE'`, repo.name);
  expect(await repo.get('/search', { q: 'needle' })).toEqual({
    items: [],
    next: expect.any(String),
  });
  expect(idsOf(await search(repo, { q: 'needle' }))).toEqual([id]);
});
