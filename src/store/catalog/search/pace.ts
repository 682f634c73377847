import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 4;

/** Long work awaits this between its steps, to let waiting requests in every few milliseconds. */
export type Pace = () => Promise<void>;

export function startPace(): Pace {
  let since = performance.now();
  return async () => {
    if (performance.now() - since < SLICE_MS) return;
    await nextTurn();
    since = performance.now();
  };
}
