// V8 trades memory for fewer collections. A server that should stay small tells it otherwise.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const COLLECT_EVERY_BYTES = 4 * 2 ** 20;

let collect: ((options: { type: 'minor' }) => void) | undefined;
let uncollectedBytes = 0;

/**
 * Left alone, the young generation grows to 32 MiB and the old one to five times what is live.
 * Call this before the server's modules load, which is enough to grow them, and again after
 * starting a thread, which undoes the first flag.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=30');
}

/**
 * Counts a buffer that is about to be garbage. Its bytes lie outside the heap, where 32 MiB of
 * them may pile up before V8 looks. Collecting the young generation takes well under a millisecond.
 */
export function countShortLived({ length }: Uint8Array): void {
  uncollectedBytes += length;
  if (uncollectedBytes < COLLECT_EVERY_BYTES) return;
  uncollectedBytes = 0;
  if (!collect) {
    setFlagsFromString('--expose-gc');
    collect = runInNewContext('gc');
  }
  collect!({ type: 'minor' });
}
