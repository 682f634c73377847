import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ArkvoryClient } from '../../src/sdk/index.js';
import { scratchFolder, startArkline } from '../support/cli.js';
import { eventually } from '../support/store.js';

test('up serves from ./arkline-data, says where the credentials are, and stops cleanly', async () => {
  const cwd = scratchFolder();
  const { child, output, done } = startArkline(['up', '--port', '0'], { cwd });
  onTestFinished(() => void child.kill('SIGKILL'));
  await eventually(() => expect(output.stdout).toContain('Ctrl+C'));
  const url = /http:\/\/127\.0\.0\.1:\d+/.exec(output.stdout)![0];

  const config = join(cwd, 'arkline-data/config');
  const modes = readdirSync(config).map((name) => [
    name,
    statSync(join(config, name)).mode & 0o777,
  ]);
  expect(Object.fromEntries(modes)).toEqual({
    'admin-password.txt': 0o600,
    'bootstrap-token.txt': 0o600,
    'health-token.txt': 0o600,
    'keys.json': 0o600,
    'node-token.txt': 0o600,
    'operator-token.txt': 0o600,
  });
  const key = readFileSync(join(config, 'bootstrap-token.txt'), 'utf8');
  expect((await new ArkvoryClient(url, () => key).identity.me()).administrator).toBe(true);

  child.kill('SIGINT');
  const { code, stdout, stderr } = await done;
  expect(code).toBe(0);
  expect(stdout).toContain(join(config, 'admin-password.txt'));
  expect(stdout + stderr).not.toContain(key.trim());
  expect(stderr).not.toContain('/api/v1');
});
