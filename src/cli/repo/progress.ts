// Loaded only on a terminal.
import { SingleBar } from 'cli-progress';
import prettyBytes from 'pretty-bytes';

const BAR_WIDTH = 24;

/** A step of a transfer, counted in bytes, or the files of a folder. */
export interface Status {
  phase: string;
  done: number;
  total: number;
  /** Set when `done` and `total` count files. */
  movedBytes?: number;
}

function bytes(count: number): string {
  return prettyBytes(Math.round(count), { binary: true });
}

function figures(status: Status, start: Status, seconds: number): string {
  const { done, total, movedBytes } = status;
  if (movedBytes !== undefined) return `${done}/${total} files, ${bytes(movedBytes)}`;
  const amounts = `${bytes(done)}/${bytes(total)}`;
  const rate = (done - start.done) / seconds;
  if (!(rate > 0) || seconds < 0.2) return amounts;
  return `${amounts}, ${bytes(rate)}/s, ${Math.ceil((total - done) / rate)} s left`;
}

/** Appears with the first status, and leaves nothing behind. */
export class ProgressBar {
  readonly #bar = new SingleBar({
    format: () => this.#line(),
    linewrap: true,
    clearOnComplete: true,
    forceRedraw: true,
  });
  #state: { now: Status; start: Status; startedAt: number } | undefined;

  update(now: Status): void {
    if (this.#state?.now.phase === now.phase) {
      this.#state.now = now;
      return;
    }
    this.#state = { now, start: now, startedAt: performance.now() };
    if (!this.#bar.isActive) this.#bar.start(1, 0);
  }

  stop(): void {
    this.#bar.stop();
  }

  #line(): string {
    const { now, start, startedAt } = this.#state!;
    const filled = Math.round((BAR_WIDTH * now.done) / Math.max(now.total, 1));
    const bar = '█'.repeat(filled).padEnd(BAR_WIDTH, '░');
    const seconds = (performance.now() - startedAt) / 1000;
    return `${now.phase.padEnd(10)} ${bar} ${figures(now, start, seconds)}`;
  }
}
