/** Runs a chain over batches: on the main thread, and on workers too once they would pay off. */
import { type Batch, KiB } from '../batch/batch.js';
import type { Chain, ChainPlan, Outcome } from './chain.js';
import type { WorkerPool, WorkerThread } from './worker-pool.js';

/** Starting a worker and warming its kernels costs about this much, so less work gains nothing. */
const BUSY_MS_PER_WORKER = 400;
const SMALLEST_SENT_BATCH = 32 * KiB;
/** Enough to keep a worker busy while the main thread works on a batch of its own. */
const WORKER_BACKLOG = 3;

export class Lanes {
  private readonly id: number;
  private readonly ready: WorkerThread[] = [];
  private readonly opening: Promise<unknown>[] = [];
  private turn: Promise<unknown> = Promise.resolve();
  private busyMs = 0;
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
    if (isLarge) this.busyMs += performance.now() - start;
    if (this.busyMs > BUSY_MS_PER_WORKER && !this.chain.isWatching) this.addWorkers();
    return outcome;
  }

  /** Each time that the main thread has been busy long enough, the number of threads doubles. */
  private addWorkers(): void {
    this.busyMs = 0;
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
