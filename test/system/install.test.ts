import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, scratchFolder, start } from '../support/cli.js';
import { expectExampleToWork } from '../support/example.js';

const NODE_24 = join(ROOT, '.tools/node24/bin');

async function succeed(command: string[], cwd: string, env?: Record<string, string>) {
  const { code, stdout, stderr } = await start(command[0]!, command.slice(1), { cwd, env }).done;
  expect(code, stderr).toBe(0);
  return stdout;
}

function newProject() {
  const project = join(scratchFolder(), 'project');
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  return project;
}

test('installed from a packed file under Node 24, the example and the SDK work', async () => {
  const project = newProject();
  // The build is already there, and other tests are running it.
  const packed = await succeed(
    ['npm', 'pack', '--ignore-scripts', '--pack-destination', project],
    ROOT,
  );
  // SQLite is compiled against the headers of the Node that will load it.
  const env = { PATH: `${NODE_24}:${process.env.PATH}`, npm_config_nodedir: join(NODE_24, '..') };
  await succeed(['npm', 'install', `./${packed.trim().split('\n').at(-1)}`], project, env);
  const node = join(NODE_24, 'node');
  expect(await succeed([node, '--version'], project)).toMatch(/^v24\./);
  await expectExampleToWork([node, join(project, 'node_modules/.bin/arkline')], project);
  const script = "console.log(typeof (await import('arkline/sdk')).ArkvoryClient)";
  expect(await succeed([node, '--input-type=module', '-e', script], project)).toBe('function\n');
});

test('installed from a git URL, the example works', async () => {
  const project = newProject();
  await succeed(['npm', 'install', `git+file://${ROOT}`], project);
  await expectExampleToWork([join(project, 'node_modules/.bin/arkline')], project);
});
