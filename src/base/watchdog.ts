// A process whose main thread hangs keeps its port and answers nobody. Another thread ends it.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

export interface Watch {
  /** Seconds since the main thread last ran its timer. */
  silence: Int32Array;
  limitSeconds: number;
}

export async function startWatchdog(limitSeconds: number): Promise<void> {
  const watch: Watch = { silence: new Int32Array(new SharedArrayBuffer(4)), limitSeconds };
  setInterval(() => Atomics.store(watch.silence, 0, 0), 1000).unref();
  const watcher = new Worker(new URL('./watchdog-thread.js', import.meta.url), {
    workerData: watch,
    resourceLimits: { maxYoungGenerationSizeMb: 1 },
  });
  await once(watcher, 'online');
  watcher.unref();
}
