import { test } from 'vitest';
import { ARKLINE, scratchFolder } from '../support/cli.js';
import { expectExampleToWork } from '../support/example.js';

test('up --example publishes the report, says where it is, and keeps it over a restart', async () => {
  const cwd = scratchFolder();
  await expectExampleToWork([process.execPath, ARKLINE], cwd);
  await expectExampleToWork([process.execPath, ARKLINE], cwd);
});
