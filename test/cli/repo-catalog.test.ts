import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { printForPeople } from '../../src/cli/repo/table.js';
import { ACTIONS_OF_GRANT } from '../../src/contracts/store/access.js';
import { upack } from '../support/catalog.js';
import { unique } from '../support/identity.js';
import { repoCli } from '../support/repo.js';
import { sharedStore } from '../support/store.js';

const store = sharedStore();

/** A client whose profile names a repository of its own. It also manages `other`. */
async function manager() {
  const [repository, other] = [unique('own'), unique('other')];
  const { services, credentials } = store.client().administration;
  const bindings = [repository, other].map((id) => ({
    resource: { kind: 'repository' as const, id },
    actions: [...ACTIONS_OF_GRANT.manage],
  }));
  const { id } = await services.create({ name: repository, bindings });
  const { secret } = await credentials.issue(id, { name: 'key', bindings }, 'once');
  await store.client(secret).identity.activateKey();

  const cli = repoCli();
  const write = (name: string, content: string | Buffer) =>
    writeFileSync(join(cli.cwd, name), content);
  write('key', secret);
  await cli.json(`profile add p --server ${store.url} --token-file key --repository ${repository}`);
  return { ...cli, write, other, client: store.client(secret).inRepository(repository) };
}

test('packages are published, staged, resolved, downloaded and promoted', async () => {
  const { json, failure, write, other, cwd } = await manager();
  const first = await upack({ group: 'tools', name: 'app', version: '1.0.0' });
  write('1.upack', first);
  write('2.upack', await upack({ group: 'tools', name: 'app', version: '1.1.0' }));
  write('clash.upack', await upack({ group: 'tools', name: 'app', version: '1.0.0' }, 'other'));
  const { artifactId } = await json('packages publish 1.upack');
  expect(await json('packages publish 1.upack')).toMatchObject({ artifactId });
  expect(await failure('packages publish clash.upack')).toMatchObject({
    exitCode: 6,
    reason: 'version_exists',
  });
  await json(`packages register ${(await json('upload 2.upack')).id}`);
  expect((await json('packages list --name app')).items).toHaveLength(2);
  expect((await json('packages resolve app --group tools --range ^1')).version).toBe('1.1.0');

  await json(`stages add ${artifactId} tested`);
  await json('packages download app out --group tools --stage tested --order promoted');
  expect(readFileSync(join(cwd, 'out'))).toEqual(first);
  expect((await json('stages artifacts --stage tested')).items).toMatchObject([{ artifactId }]);
  await json(`stages remove ${artifactId} tested`);
  expect((await json(`promotions history ${artifactId}`)).items).toHaveLength(2);

  const moved = await json(`promote ${artifactId} --to ${other} --move --stage a,b --comment ok`);
  expect((await json(`stages list ${moved.artifactId} --repository ${other}`)).items).toHaveLength(
    2,
  );
  expect((await json('promotions journal')).items.at(-1).action).toBe('promoted');
  expect(await failure(`inspect ${artifactId}`)).toMatchObject({ exitCode: 4, status: 404 });
});

test('notes are replaced from files at the revision that was read, and found again', async () => {
  const { json, failure, write, client } = await manager();
  const { id } = await client.uploads.send('build', new Blob(['build']));
  const report = await client.uploads.send('report', new Blob(['report']));
  const notes = { ...(await json(`annotations get ${id}`)), metadata: { os: 'linux' } };
  write('notes.json', Buffer.from(`\uFEFF${JSON.stringify(notes)}\r\n`, 'utf16le'));
  const set = `annotations set ${id} --revision 0 --file notes.json`;
  expect((await json(set)).revision).toBe(1);
  expect(await failure(set)).toMatchObject({ exitCode: 6, reason: 'revision_mismatch' });
  write('notes.json', '{"labels": [}');
  expect((await failure(set)).message).toContain('notes.json is not valid JSON');
  const found = await json('search --metadata-key os --metadata-value linux');
  expect(found.items).toMatchObject([{ id }]);

  const items = [{ name: 'r', kind: 'report', artifactId: report.id, description: '' }];
  await json(`attachments set ${id} --revision 0 --file -`, { stdin: JSON.stringify(items) });
  expect((await json(`attachments get ${id}`)).items).toEqual(items);
  expect((await json(`attachments history ${id}`)).items).toMatchObject([{ revision: 1 }]);

  const page = await json('list --limit 1');
  const rest = await json(`list --after ${page.next} --all`);
  expect([...page.items, ...rest.items].map((item) => item.id)).toEqual([id, report.id].sort());
});

test('paths are listed, restored and removed, which frees their artifacts', async () => {
  const { json, failure, client } = await manager();
  const { artifact } = await client.assets.put('logs/a', new Blob(['old']));
  for (const path of ['logs/a', 'logs/b', 'logs-kept'])
    await client.assets.put(path, new Blob([path]));
  expect(await json('restore logs/a 1')).toMatchObject({ revision: 3, artifactId: artifact.id });
  expect((await json('history logs/a --after 3')).items).toHaveLength(2);
  expect((await failure(`delete ${artifact.id}`)).message).toContain('held by asset_history');

  expect((await failure('rm -r /')).exitCode).toBe(2);
  expect(await json('rm -r logs')).toEqual({ deleted: 2 });
  expect((await json('ls')).items).toMatchObject([{ path: 'logs-kept' }]);
  expect((await json(`delete ${artifact.id}`)).outcome).toBe('deleted');
});

test('a table lines up wide characters, and shows escape codes as text', () => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  const items = [
    { name: '日本語', size: '2048' },
    { name: '\x1b[2J\u202e', size: '1' },
  ];
  printForPeople({ items, next: null });
  expect(String(write.mock.calls[0]![0]).split('\n')).toEqual([
    'NAME             SIZE',
    '日本語           2 KiB',
    String.raw`\u001b[2J\u202e  1 B`,
    '',
  ]);
});

test('`doctor` and `operations` show what the key may do in the repository', async () => {
  const { json, other } = await manager();
  expect(await json(`doctor --repository ${other}`)).toMatchObject({
    server: store.url,
    writable: true,
    principal: { credential: 'service-key' },
    permissions: expect.arrayContaining(['artifact.delete']),
    capabilities: { apiVersions: ['v1'] },
  });
  const ids = (await json('operations --all')).items.map(({ operationId }) => operationId);
  expect([ids.includes('deleteArtifact'), ids.includes('createUser')]).toEqual([true, false]);
});
