import { expect, test } from 'vitest';
import { ARKLINE, start } from '../support/cli.js';
import { streamOf, Workspace } from '../support/pipelines.js';

test('on a terminal, run draws its progress and then its summary', async () => {
  const input = {
    type: 'generate',
    context: 'not json',
    interval: '400ms',
    count: 3,
    codec: { type: 'json' },
  };
  const space = new Workspace({
    'p.json': JSON.stringify({ streams: [streamOf(input, [], { type: 'drop' })] }),
  });
  const command = `'${process.execPath}' '${ARKLINE}' run p.json`;
  const { code, stdout } = await start('script', ['-qec', command, '/dev/null'], {
    cwd: space.folder,
    stdin: null,
  }).done;
  expect(code).toBe(3);
  expect(stdout).toMatch(/stream-0 \d read, 0 written, \d dead[^]*read 3 messages/);
  expect(stdout.match(/dead letter from/g)).toHaveLength(3);
});
