// A process whose main thread hangs keeps its port and answers nobody. Another thread ends it.
import { writeSync } from 'node:fs';
import { isMainThread, Worker, workerData } from 'node:worker_threads';

interface Watch {
  /** Seconds since the main thread last ran its timer. */
  silence: Int32Array;
  limitSeconds: number;
}

export function startWatchdog(limitSeconds: number): void {
  const watch: Watch = { silence: new Int32Array(new SharedArrayBuffer(4)), limitSeconds };
  setInterval(() => Atomics.store(watch.silence, 0, 0), 1000).unref();
  new Worker(new URL(import.meta.url), { workerData: watch }).unref();
}

/** It counts its own ticks, not the clock, so a machine that was suspended does not look hung. */
function keepWatch({ silence, limitSeconds }: Watch): void {
  setInterval(() => {
    if (Atomics.add(silence, 0, 1) < limitSeconds) return;
    try {
      writeSync(2, `error: The process has hung for ${limitSeconds} seconds, and is killed.\n`);
    } finally {
      process.kill(process.pid, 'SIGKILL');
    }
  }, 1000);
}

if (!isMainThread) keepWatch(workerData as Watch);
