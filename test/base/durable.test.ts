import { mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ensureDirectory, writeFileDurably } from '../../src/base/durable.js';
import { scratchFolder } from '../support/cli.js';

test('a durable write replaces the file and leaves nothing beside it', async () => {
  const folder = join(scratchFolder(), 'a/b');
  await ensureDirectory(folder);
  await writeFileDurably(join(folder, 'key'), 'old');
  await writeFileDurably(join(folder, 'key'), 'new', 0o600);
  expect(readdirSync(folder)).toEqual(['key']);
  expect(readFileSync(join(folder, 'key'), 'utf8')).toBe('new');
  expect(statSync(join(folder, 'key')).mode & 0o777).toBe(0o600);
});

test('a failed durable write removes its temporary file', async () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'taken'));
  await expect(writeFileDurably(join(folder, 'taken'), 'text')).rejects.toThrow('EISDIR');
  expect(readdirSync(folder)).toEqual(['taken']);
});
