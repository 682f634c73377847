// It counts its own ticks, not the clock, so that a machine that was suspended does not look hung.
import { writeSync } from 'node:fs';
import { workerData } from 'node:worker_threads';
import type { Watch } from './watchdog.js';

const { silence, limitSeconds } = workerData as Watch;

setInterval(() => {
  if (Atomics.add(silence, 0, 1) < limitSeconds) return;
  try {
    writeSync(2, `error: The process has hung for ${limitSeconds} seconds, and is killed.\n`);
  } finally {
    process.kill(process.pid, 'SIGKILL');
  }
}, 1000);
