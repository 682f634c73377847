import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/cli.js';
import { forward, mockServer, repoCliOf } from '../support/repo.js';
import { eventually, sha256, sharedStore } from '../support/store.js';

const store = sharedStore();

function writeTree(root: string, files: Record<string, string | Uint8Array>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
}

/** An upload of three parts whose last is left hanging until `release`. */
async function heldUpload(command: string) {
  const parts: string[] = [];
  let holding = true;
  const url = await mockServer((incoming, response) => {
    const index = /parts\/(\d+)$/.exec(incoming.url!)?.[1];
    if (index) parts.push(index);
    if (!holding || index !== '2') forward(store.url, incoming, response);
  });
  const cli = repoCliOf(store, url);
  const bytes = randomBytes(17 * 2 ** 20);
  writeTree(cli.cwd, { 'big.bin': bytes });
  const running = cli.begin(`${command} --parallel 1`);
  await eventually(() => expect(parts).toEqual(['0', '1', '2']));
  return { cli, bytes, parts, running, release: () => (holding = false) };
}

test('a file goes up with its labels, comes back, and replaces nothing', async () => {
  const cli = repoCliOf(store);
  const notes = '\uFEFF{\r\n"labels": ["b"], "metadata": {"by": "Zoë"}\r\n}\r\n';
  writeTree(cli.cwd, { '-app.bin': 'content', 'notes.json': notes });
  expect((await cli.failure('upload notes.json --repository mistyped')).exitCode).toBe(3);
  const { id, descriptor } = await cli.json('upload --label a,c --file notes.json -- -app.bin');
  expect(descriptor).toMatchObject({ labels: ['a', 'b', 'c'], metadata: { by: 'Zoë' } });

  expect(await cli.json(`download ${id} copy`)).toMatchObject({ sha256: sha256('content') });
  expect(readFileSync(join(cli.cwd, 'copy'), 'utf8')).toBe('content');
  const refused = await cli.failure(`download ${id} notes.json`);
  expect(refused).toMatchObject({ code: 'destination_exists', exitCode: 6 });
  expect(readFileSync(join(cli.cwd, 'notes.json'), 'utf8')).toBe(notes);
  expect(readdirSync(cli.cwd).sort()).toEqual(['-app.bin', 'copy', 'notes.json']);

  const { url } = await cli.json(`link ${id} --ttl 60`);
  expect(await (await fetch(url)).text()).toBe('content');
});

test('a killed upload is locked while it runs, and resumes with the missing part', async () => {
  const { cli, bytes, parts, running, release } = await heldUpload('put big.bin in/');
  expect(await cli.failure('put big.bin in/')).toMatchObject({ code: 'state_locked', exitCode: 6 });
  running.child.kill('SIGKILL');
  await running.done;
  const mismatch = await cli.failure('put big.bin elsewhere');
  expect(mismatch).toMatchObject({ code: 'checkpoint_mismatch', exitCode: 6 });

  release();
  const result = await cli.json('put big.bin in/');
  expect(result).toMatchObject({ path: 'in/big.bin', artifact: { sha256: sha256(bytes) } });
  expect(parts).toEqual(['0', '1', '2', '2']);
  expect(readdirSync(cli.cwd)).toEqual(['big.bin']);
});

test('an interrupted upload can be looked at and cancelled, and then starts afresh', async () => {
  const { cli, running, release } = await heldUpload('upload big.bin --state s.json');
  running.child.kill('SIGINT');
  expect((await running.done).code).toBe(130);
  const { uploadId } = JSON.parse(readFileSync(join(cli.cwd, 's.json'), 'utf8')).saved;
  expect(await cli.json(`uploads status ${uploadId}`)).toMatchObject({ storedParts: 2 });
  expect(await cli.json(`uploads cancel ${uploadId}`)).toMatchObject({ status: 'cancelled' });

  release();
  const upload = await cli.json('upload big.bin --state s.json');
  expect([upload.status, upload.id === uploadId]).toEqual(['available', false]);
});

test('a cut download resumes on a rerun, and wrong bytes are never delivered', async () => {
  const bytes = randomBytes(1_000_000);
  await store.client().raw.put('releases', 'cut', bytes);
  const ranges: (string | undefined)[] = [];
  const url = await mockServer((incoming, response) => {
    ranges.push(incoming.headers.range);
    if (incoming.headers.range) return forward(store.url, incoming, response);
    return forward(store.url, incoming, response, (answer) => {
      answer.once('data', (chunk) => response.write(chunk, () => response.destroy()));
    });
  });
  const cli = repoCliOf(store, url);
  const part = join(cli.cwd, 'out.arkvory-part');

  expect((await cli.failure('get cut out --retries 0')).exitCode).toBe(4);
  writeFileSync(part, 'not what was sent');
  expect((await cli.failure('get cut out')).exitCode).toBe(5);
  expect(readdirSync(cli.cwd)).toEqual([]);

  await cli.failure('get cut out --retries 0');
  const held = statSync(part).size;
  await cli.json('get cut out');
  expect(ranges.at(-1)).toBe(`bytes=${held}-`);
  expect(sha256(readFileSync(join(cli.cwd, 'out')))).toBe(sha256(bytes));
  expect(readdirSync(cli.cwd)).toEqual(['out']);
});

test('a folder goes up and comes back, and only differences move', async () => {
  const cli = repoCliOf(store);
  const files = {
    a: 'one',
    ['n'.repeat(240)]: '',
    'ü b/c': 'two',
    'd/e/big': randomBytes(9 * 2 ** 20),
  };
  writeTree(join(cli.cwd, 'site'), files);
  writeTree(cli.cwd, { 'private/key': 'secret' });
  symlinkSync('../private', join(cli.cwd, 'site/link'));

  expect(await cli.json('put site web')).toMatchObject({ transferred: 4, ignored: ['link'] });
  await cli.json('put private/key webster');
  expect(await cli.json('get web/ copy')).toMatchObject({ transferred: 4, unchanged: 0 });
  for (const [name, content] of Object.entries(files)) {
    expect(sha256(readFileSync(join(cli.cwd, 'copy', name)))).toBe(sha256(content));
  }

  writeTree(cli.cwd, { 'site/a': 'new' });
  expect(await cli.json('put site web')).toMatchObject({ transferred: 1, unchanged: 3 });
  expect((await cli.failure('get -r web copy')).code).toBe('destination_exists');
  expect(await cli.json('get web/ copy --overwrite')).toMatchObject({ transferred: 1 });
  expect(readFileSync(join(cli.cwd, 'copy/a'), 'utf8')).toBe('new');
});

test('a link in the target folder is not followed', async () => {
  await store.client().raw.put('releases', 'linked/sub/file', new Blob(['a']));
  const cli = repoCliOf(store);
  const outside = scratchFolder();
  symlinkSync(outside, join(cli.cwd, 'sub'));
  expect(await cli.failure('get linked/ . --overwrite')).toMatchObject({ code: 'unsafe_path' });
  expect(readdirSync(outside)).toEqual([]);
});

test.each(['p/../out', 'p//out', 'p/..\\out', 'other/out', 'p/a.arkvory-part'])(
  'a server that lists %s has nothing written',
  async (path) => {
    const page = JSON.stringify({ items: [{ path, revision: 1, artifactId: 'a' }], next: null });
    const cli = repoCliOf(store, await mockServer((_, response) => response.end(page)));
    expect(await cli.failure('get p/ in/here')).toMatchObject({ code: 'unsafe_path', exitCode: 7 });
    expect(existsSync(join(cli.cwd, 'in'))).toBe(false);
  },
);
