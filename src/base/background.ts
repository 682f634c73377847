import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from './log.js';

/** Work that no request waits for. Its failures are logged, and a shutdown waits for its end. */
export class Background {
  readonly #running = new Set<Promise<unknown>>();

  constructor(
    private readonly log: Logger,
    private readonly stopping: AbortSignal,
  ) {}

  /** `work` should end soon after `stopping` aborts, and may do so by throwing. */
  run(name: string, work: () => Promise<unknown>): void {
    if (this.stopping.aborted) return;
    const running = this.#attempt(name, work).finally(() => this.#running.delete(running));
    this.#running.add(running);
  }

  /** Runs `work` now, and again each time that `pauseMs` has passed since it ended. */
  repeat(name: string, pauseMs: number, work: () => Promise<unknown>): void {
    this.run(name, async () => {
      for (;;) {
        await this.#attempt(name, work);
        await sleep(pauseMs, undefined, { signal: this.stopping });
      }
    });
  }

  async settled(): Promise<void> {
    await Promise.all(this.#running);
  }

  async #attempt(name: string, work: () => Promise<unknown>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!this.stopping.aborted) this.log.error({ err: error }, `${name} failed`);
    }
  }
}
