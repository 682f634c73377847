import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, scratchFolder, start } from '../support/cli.js';

function runWatched(code: string) {
  const file = join(scratchFolder(), 'watched.mjs');
  const watchdog = JSON.stringify(join(ROOT, 'dist/base/watchdog.js'));
  writeFileSync(file, `import { startWatchdog } from ${watchdog}; await startWatchdog(3); ${code}`);
  return start(process.execPath, [file]).done;
}

test('a process that hangs is killed, and one that waits is left alone', async () => {
  const [hung, waiting] = await Promise.all([
    runWatched('Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30_000);'),
    runWatched('setTimeout(() => {}, 5000);'),
  ]);
  expect(hung).toMatchObject({ code: null, stderr: expect.stringContaining('has hung') });
  expect(waiting).toMatchObject({ code: 0, stderr: '' });
});
