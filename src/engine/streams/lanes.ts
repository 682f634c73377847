/** Runs a chain over batches: on the main thread, and on workers too once they would pay off. */
import { type Batch, KiB } from '../batch/batch.js';
import type { Chain, ChainPlan, Outcome } from './chain.js';
import type { WorkerPool, WorkerThread } from './worker-pool.js';

/** The main thread looks at its load this often. */
const WINDOW_MS = 400;
/** A worker takes about half a CPU second to start and warm up, so less work than this gains little. */
const WORK_WORTH_A_WORKER_MS = 3000;
const SMALLEST_SENT_BATCH = 32 * KiB;
/** Enough to keep a worker busy while the main thread works on a batch of its own. */
const WORKER_BACKLOG = 3;

export class Lanes {
  private readonly id: number;
  private readonly ready: WorkerThread[] = [];
  private readonly opening: Promise<unknown>[] = [];
  private turn: Promise<unknown> = Promise.resolve();
  /** How much of a bounded input has been read, from 0 to 1. */
  share: number | undefined;
  private busyMs = 0;
  private window = { start: performance.now(), busyMs: 0 };
  private failure: Error | undefined;

  constructor(
    private readonly chain: Chain,
    private readonly plan: ChainPlan,
    private readonly pool: WorkerPool,
    private readonly threadCount: number,
  ) {
    this.id = pool.newChainId();
  }

  /** How many batches it can usefully be given at once. */
  get capacity(): number {
    return 2 + this.ready.length * (WORKER_BACKLOG + 2);
  }

  process(batch: Batch): Promise<Outcome> {
    if (this.failure) return Promise.reject(this.failure);
    const isLarge = batch.bytes.length >= SMALLEST_SENT_BATCH;
    const worker = isLarge && this.ready.find(({ backlog }) => backlog < WORKER_BACKLOG);
    if (worker) return worker.process(this.id, batch);
    const outcome = this.turn.then(() => this.processHere(batch, isLarge));
    this.turn = outcome.catch(() => {});
    return outcome;
  }

  private async processHere(batch: Batch, isLarge: boolean): Promise<Outcome> {
    const start = performance.now();
    const outcome = await this.chain.collect(batch);
    if (isLarge) this.account(start, performance.now());
    return outcome;
  }

  private account(start: number, end: number): void {
    const { window, share } = this;
    this.busyMs += end - start;
    window.busyMs += end - start;
    if (end - window.start < WINDOW_MS) return;
    this.window = { start: end, busyMs: 0 };
    const isBottleneck = window.busyMs > (end - window.start) / 2;
    // Of an input of unknown length, as much is taken to lie ahead as lies behind.
    const aheadMs = share ? (this.busyMs * (1 - share)) / share : this.busyMs;
    if (isBottleneck && aheadMs > WORK_WORTH_A_WORKER_MS && !this.chain.isWatching)
      this.addWorkers();
  }

  /** Doubles the number of threads. */
  private addWorkers(): void {
    if (this.plan.processors.length === 0 && !this.plan.outgoing) return;
    const wanted = Math.min(2 * this.opening.length + 1, this.threadCount - 1);
    while (this.opening.length < wanted) {
      const worker = this.pool.thread(this.opening.length);
      if (!worker) return;
      const opened = worker.open(this.id, this.plan).then(
        () => this.ready.push(worker),
        (error: Error) => (this.failure = error),
      );
      this.opening.push(opened);
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.turn, ...this.opening]);
    await Promise.allSettled(this.ready.map((worker) => worker.close(this.id)));
  }
}
