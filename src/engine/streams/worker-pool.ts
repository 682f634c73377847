/** The worker threads that all streams share. With the main thread, there is one for each core. */
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { type Batch, BATCH_BYTES } from '../batch/batch.js';
import { takeBuffer } from '../batch/pool.js';
import { asBuffer } from '../files/splitter.js';
import type { ChainPlan, Outcome } from './chain.js';
import {
  type Processed,
  type Reply,
  type Request,
  revive,
  transferList,
} from './worker-protocol.js';

export class WorkerThread {
  private readonly worker = new Worker(new URL('./worker.js', import.meta.url));
  private readonly exited = new Promise((resolve) => this.worker.once('exit', resolve));
  private readonly waiting: ((reply: Reply) => void)[] = [];
  private failure: string | undefined;

  constructor() {
    this.worker.on('message', (reply: Reply) => this.waiting.shift()!(reply));
    this.worker.on('error', ({ message }) => {
      this.failure = `A worker thread failed: ${message}`;
      for (const settle of this.waiting.splice(0)) settle({ failure: this.failure });
    });
  }

  get backlog(): number {
    return this.waiting.length;
  }

  async open(chain: number, plan: ChainPlan): Promise<void> {
    await this.call({ kind: 'open', chain, plan });
  }

  /** The batch's bytes are away until this resolves. */
  async process(chain: number, batch: Batch): Promise<Outcome> {
    const spare = takeBuffer(BATCH_BYTES);
    const request: Request = { kind: 'process', chain, batch, spare };
    const { input, batches, rejections, count } = (await this.call(request, [batch.bytes, spare]))!;
    batch.bytes = asBuffer(input);
    const revived = batches.map((result) =>
      result.bytes === input ? { ...result, bytes: batch.bytes } : revive(result),
    );
    return { batches: revived, rejections, count };
  }

  async close(chain: number): Promise<void> {
    await this.call({ kind: 'close', chain });
  }

  /** Lets the thread end by itself: stopping it during a DuckDB query would abort the process. */
  async exit(): Promise<void> {
    if (this.failure === undefined) await this.call({ kind: 'exit' });
    await this.exited;
  }

  private async call(request: Request, moved: Uint8Array[] = []): Promise<Processed | undefined> {
    if (this.failure !== undefined) throw new Error(this.failure);
    const reply = await new Promise<Reply>((resolve) => {
      this.waiting.push(resolve);
      this.worker.postMessage(request, transferList(moved));
    });
    if ('failure' in reply) throw new Error(reply.failure);
    return reply.result;
  }
}

export class WorkerPool {
  private readonly threads: WorkerThread[] = [];
  private chains = 0;

  newChainId(): number {
    return this.chains++;
  }

  /** The worker with this number, which is started if need be. Undefined past the last core. */
  thread(index: number): WorkerThread | undefined {
    if (index >= availableParallelism() - 1) return undefined;
    return (this.threads[index] ??= new WorkerThread());
  }

  async close(): Promise<void> {
    await Promise.all(this.threads.splice(0).map((thread) => thread.exit()));
  }
}
