import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { newRepositories, upack, zip } from '../../support/catalog.js';
import type { TestRepository } from '../../support/catalog.js';
import { unique } from '../../support/identity.js';
import { expectRefusal, sharedStore } from '../../support/store.js';
import { partOf } from '../../support/transfers.js';

const store = sharedStore();
let repo: TestRepository;
beforeAll(async () => {
  ({ repo } = await newRepositories(store));
});

const MANIFEST = '{"name":"app","version":"1.0.0"}';
const DIRECTORY_ENTRY = Buffer.from('PK\x01\x02');

async function register(archive: Buffer | Promise<Buffer>) {
  const { path } = await repo.publish({}, await archive);
  return repo.call('POST', `${path}/package`);
}

/** An archive with names that the ZIP writer refuses. */
async function withNames(...names: string[]) {
  const standIns = names.map((name, index) => `${index}`.padEnd(name.length, '@'));
  const entries = Object.fromEntries(standIns.map((name) => [`${name}@@`, '']));
  let text = (await zip({ 'upack.json': MANIFEST, ...entries })).toString('latin1');
  for (const [index, name] of names.entries())
    text = text.replaceAll(`${standIns[index]}@@`, `${name}.x`);
  return Buffer.from(text, 'latin1');
}

/** An archive after `change` has edited the directory entry of each of its files. */
async function tampered(change: (entry: Buffer) => void, files = 0) {
  const entries = Array.from({ length: files }, (_, index) => [`file${index}`, 'text']);
  const archive = await zip({ 'upack.json': MANIFEST, ...Object.fromEntries(entries) });
  for (let at = 0; (at = archive.indexOf(DIRECTORY_ENTRY, at + 1)) > 0;)
    change(archive.subarray(at));
  return archive;
}

async function withEntryCount(count: number) {
  const archive = await zip({ 'upack.json': MANIFEST });
  const zip64 = Buffer.alloc(76);
  zip64.write('PK\x06\x06');
  zip64.writeBigUInt64LE(BigInt(count), 32);
  zip64.write('PK\x06\x07', 56);
  zip64.writeBigUInt64LE(BigInt(archive.length - 22), 64);
  return Buffer.concat([archive.subarray(0, -22), zip64, archive.subarray(-22)]);
}

function withLongNames() {
  const names = Array.from({ length: 520 }, (_, index) => [`${index}`.padEnd(65_000, 'n'), '']);
  return zip({ 'upack.json': MANIFEST, ...Object.fromEntries(names) });
}

const withManifest = (text: string | Buffer) => zip({ 'upack.json': text });
const withFields = (fields: object) => upack({ name: 'app', version: '1.0.0', ...fields });

test.each([
  ['a byte-order mark and CRLF', (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}\r\n`],
  ['UTF-16', (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['exactly 64 KiB', (text: string) => text.padEnd(65_536 - 1)],
])('a manifest saved with %s reads like a clean one', async (_name, save) => {
  const manifest = { group: 'a/B', name: unique('App'), version: '1.0.0-rc.1+7', title: 'é' };
  const { json } = await register(withManifest(save(JSON.stringify(manifest, null, 2))));
  const { group, name, version } = manifest;
  expect(json).toEqual({ group, name, version, manifest, artifactId: json.artifactId });
  expect(await repo.all('/packages', { name })).toEqual([json]);
});

test('a manifest keeps its 64-bit numbers', async () => {
  const answer = await register(
    withManifest('{"name":"exact","version":"1.0.0","id":12345678901234567891}'),
  );
  expect(String(answer.bytes)).toContain('"id":12345678901234567891');
});

test('a ZIP64 archive with a long directory is read across its parts', async () => {
  const files = Array.from({ length: 4000 }, (_, index) => [
    `package/${'deep/'.repeat(9)}${index}`,
    ['', { compress: false }],
  ]);
  const archive = await zip({
    'package/large': [randomBytes(8 * 2 ** 20 - 600_000), { compress: false }],
    ...Object.fromEntries(files),
    'upack.json': ['{"name":"large","version":"1.0.0"}', { forceZip64Format: true }],
  });
  const { id, path } = await repo.reserve({}, archive);
  for (const index of [0, 1])
    await repo.send(`/uploads/${id}/parts/${index}`, partOf(archive, index));
  await repo.must('POST', `/uploads/${id}/complete`);
  expect((await repo.must('POST', `${path}/package`)).name).toBe('large');
});

test('backslashes in names are separators, as Windows tools mean them', async () => {
  expect((await register(withNames('package\\file'))).status).toBe(200);
});

test.each([
  ['an empty file', async () => Buffer.alloc(0), 'not a ZIP'],
  ['other bytes', async () => randomBytes(100_000), 'not a ZIP'],
  ['a cut archive', async () => (await withFields({})).subarray(40), 'damaged'],
  ['no manifest', () => zip({ 'folder/upack.json': MANIFEST }), 'no upack.json'],
  ['an absolute name', () => withNames('/etc/file'), 'absolute'],
  ['a drive letter', () => withNames('C:\\file'), 'absolute'],
  ['a name with ..', () => withNames('a\\..\\..\\b'), '".."'],
  ['a name twice', () => withNames('a/b', './a//b'), 'same name'],
  ['a link', () => zip({ 'upack.json': MANIFEST, link: ['/', { mode: 0o120777 }] }), 'symbolic'],
  ['encryption', () => tampered((entry) => entry.writeUInt16LE(1, 8)), 'encrypted'],
  ['a wrong checksum', () => tampered((entry) => entry.writeUInt32LE(1, 16)), 'checksum'],
  ['an understated size', () => tampered((entry) => entry.writeUInt32LE(5, 24)), 'damaged'],
  ['over 100 GiB', () => tampered((entry) => entry.writeUInt32LE(4e9, 24), 30), '100 GiB'],
  ['100,001 entries', () => withEntryCount(100_001), '100,000'],
  ['32 MiB of names', withLongNames, '32 MiB'],
  ['a large manifest', () => withManifest(MANIFEST.padEnd(65_537)), '64 KiB'],
  ['a Latin-1 manifest', () => withManifest(Buffer.from('{"title":"é"}', 'latin1')), 'UTF-8'],
  ['a trailing comma', () => withManifest('{"name":"app",}'), 'not valid JSON'],
  ['a list', () => withManifest('[]'), 'not an object'],
  ['deep nesting', () => withManifest(`{"a":${'['.repeat(30_000)}${']'.repeat(30_000)}}`), 'nests'],
  ['a bad name', () => withFields({ name: 'my app' }), '"name"'],
  ['a long name', () => withFields({ name: 'n'.repeat(129) }), '"name"'],
  ['a prefixed version', () => withFields({ version: 'v1.0.0' }), '"version"'],
  ['a short version', () => withFields({ version: '1.0' }), '"version"'],
  ['a bad group', () => withFields({ group: 'a//b' }), '"group"'],
])('%s is refused, with the cause', async (_name, build, cause) => {
  const answer = await register(build());
  expectRefusal(answer, 400, 'validation');
  expect(answer.json.message).toContain(cause);
});

test("lost content is the server's fault, not the archive's", async () => {
  const before = store.segmentFiles();
  const { path } = await repo.publish({}, randomBytes(100_000));
  rmSync(store.segmentFiles().find((file) => !before.includes(file))!);
  expectRefusal(await repo.call('POST', `${path}/package`), 500, 'internal');
});
