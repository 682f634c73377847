/**
 * One running stream. Batches are processed side by side and delivered in the order in which they
 * were read. The input waits whenever too many are under way.
 */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { isAbort } from '../../base/errors.js';
import type { Batch } from '../batch/batch.js';
import type { Feed, Source } from '../components/definition.js';
import type { StreamConfig } from '../config/schema.js';
import { assembleStream, type StreamParts, type StreamSetting } from './assemble.js';
import { DeadLetters } from './dead-letters.js';
import { Delivery } from './delivery.js';
import { Lanes } from './lanes.js';
import { Rebatcher } from './rebatcher.js';
import type { WorkerPool } from './worker-pool.js';

export interface StreamCounts {
  received: number;
  written: number;
  deadLetters: number;
  /** How much of a bounded input has been read, from 0 to 1. */
  share: number | undefined;
}

export interface Destinations {
  output: string | undefined;
  deadLetters: string | undefined;
}

const ROOM: Promise<void> = Promise.resolve();

export class Stream {
  private readonly lanes: Lanes;
  private readonly delivery: Delivery;
  private readonly rebatcher: Rebatcher | undefined;
  /** The delivery of each batch that is under way, oldest first. */
  private readonly underWay: Promise<void>[] = [];
  private delivering: Promise<void> = ROOM;
  private acknowledging: Promise<void> = ROOM;
  private isJoinScheduled = false;

  private constructor(
    readonly id: string,
    readonly parts: StreamParts,
    private readonly failure: AbortController,
    { warn }: Pick<StreamSetting, 'warn'>,
    pool: WorkerPool,
    threadCount: number,
  ) {
    const { chain, parallel, output, errorOutput } = parts;
    const [leading, gathering] = chain.splitAt(
      parallel.outgoing ? Infinity : parallel.processors.length,
    );
    this.lanes = new Lanes(leading, parallel, pool, threadCount);
    this.delivery = new Delivery(gathering, output, new DeadLetters(id, errorOutput, warn));
    // Nobody waits for the rows of a bounded input, so they can be held back to make larger batches.
    const mayWait = (): boolean => parts.input.extent === 'bounded' && chain.prefersLargeBatches;
    this.rebatcher = leading.isRowWise ? new Rebatcher(mayWait) : undefined;
  }

  /** Builds and checks the stream, without reading or writing. It must then be closed. */
  static async create(
    config: StreamConfig,
    setting: Omit<StreamSetting, 'signal' | 'fail'>,
    pool: WorkerPool,
  ): Promise<Stream> {
    const failure = new AbortController();
    const fail = (error: unknown): void => failure.abort(error);
    const parts = await assembleStream(config, { ...setting, signal: failure.signal, fail });
    return new Stream(
      config.id,
      parts,
      failure,
      setting,
      pool,
      config.pipeline.thread_num ?? Infinity,
    );
  }

  get counts(): StreamCounts {
    const { received, written, deadLetters } = this.delivery;
    return { received, written, deadLetters: deadLetters.count, share: this.lanes.share };
  }

  /** Runs until the input ends, or until `stop` ends the reading and the rest has drained. */
  async run(stop: AbortSignal): Promise<Destinations> {
    const { output, errorOutput } = this.parts;
    try {
      await output.open?.();
      await errorOutput.open?.();
      await this.read(stop);
      await this.delivery.flush();
      this.failure.signal.throwIfAborted();
      // Dead letters are made safe first: the output is what says that the run is complete.
      const deadLetters = await errorOutput.finish?.();
      const destinations = { deadLetters, output: await output.finish?.() };
      await this.acknowledging;
      this.failure.signal.throwIfAborted();
      return destinations;
    } catch (error) {
      this.failure.abort(error);
      await this.delivering;
      await Promise.allSettled([output.abort?.(), errorOutput.abort?.()]);
      throw this.failure.signal.reason;
    }
  }

  private async read(stop: AbortSignal): Promise<void> {
    const { input } = this.parts;
    const onStop = (): void => {
      // Half of a bounded input would give a result that looks complete and is not.
      if (input.extent === 'bounded')
        this.failure.abort(new Error('Stopped before the end of the input.'));
    };
    if (stop.aborted) onStop();
    stop.addEventListener('abort', onStop);
    const signal = AbortSignal.any([stop, this.failure.signal]);
    try {
      await input.read(this.feed, signal);
    } catch (error) {
      if (!signal.aborted || !(isAbort(error) || error === signal.reason)) throw error;
    } finally {
      // What was read before a failure to read is still good, and goes to the output.
      this.submitJoined();
      await this.delivering;
      stop.removeEventListener('abort', onStop);
    }
    this.failure.signal.throwIfAborted();
  }

  private readonly feed: Feed = {
    push: (batch, source) => {
      const { rebatcher } = this;
      this.failure.signal.throwIfAborted();
      const joins = rebatcher?.isWorthJoining(batch);
      if (!joins || !rebatcher?.canJoin(batch, source)) this.submitJoined();
      if (!joins || !rebatcher) {
        this.submit(batch, source);
        return this.room();
      }
      rebatcher.add(batch, source);
      if (rebatcher.isFull) this.submitJoined();
      else this.scheduleJoined();
      return this.underWay.length > this.lanes.capacity || rebatcher.isEmpty ? this.room() : ROOM;
    },
    reject: (letter, source) => this.inOrder(() => this.delivery.reject(letter, source)),
    whenDelivered: (acknowledge) =>
      this.inOrder(() => {
        const confirmed = Promise.all([this.acknowledging, this.delivery.confirmed()]);
        this.acknowledging = confirmed.then(
          () => this.unlessFailed(acknowledge),
          (error) => this.failure.abort(error),
        );
        return ROOM;
      }),
    progress: (share) => (this.lanes.share = share),
  };

  /** Joined batches wait only until the input has nothing more at hand. */
  private scheduleJoined(): void {
    if (this.isJoinScheduled) return;
    this.isJoinScheduled = true;
    setImmediate(() => {
      this.isJoinScheduled = false;
      if (!this.rebatcher?.mayWait()) this.submitJoined();
    });
  }

  private submitJoined(): void {
    const joined = this.rebatcher?.take();
    if (joined) this.submit(joined.batch, joined.source);
  }

  private submit(batch: Batch, source: Source): void {
    if (this.failure.signal.aborted) return;
    batch.origins = 'self';
    const processing = this.lanes.process(batch);
    // Its failure is dealt with when its turn comes.
    processing.catch(() => {});
    this.enqueue(async () => this.delivery.deliver(batch, source, await processing));
  }

  private inOrder(step: () => Promise<void>): Promise<void> {
    this.submitJoined();
    this.enqueue(step);
    return this.room();
  }

  private enqueue(step: () => Promise<void>): void {
    this.delivering = this.delivering.then(async () => {
      await this.unlessFailed(step);
      void this.underWay.shift();
    });
    this.underWay.push(this.delivering);
  }

  private async unlessFailed(step: () => Promise<void>): Promise<void> {
    try {
      if (!this.failure.signal.aborted) await step();
    } catch (error) {
      this.failure.abort(error);
    }
  }

  private async room(): Promise<void> {
    // An input and an output that never wait would otherwise starve signals, timers and workers.
    await nextTurn();
    while (this.underWay.length > this.lanes.capacity) await this.underWay[0];
    this.failure.signal.throwIfAborted();
  }

  async close(): Promise<void> {
    await this.lanes.close();
    await this.parts.chain.close();
  }
}
