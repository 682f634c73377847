import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Backend } from './backend.js';
import { Reader } from './reader.js';
import { Group, Transaction, Write } from './transaction.js';

/** Bounds how long the first write of a group waits for the last. */
const MAX_GROUP_SIZE = 256;

interface Job<Tables> {
  work: (tx: Transaction<Tables>) => unknown;
  resolve: (result: never) => void;
  reject: (error: unknown) => void;
}

/**
 * Reads see only what is durable. Writes run one after another, and those that arrive while a
 * commit is under way share the next one.
 *
 * So that every engine runs the same queries, store times as `bigint` milliseconds, flags as
 * `integer` 0 or 1, and documents as JSON `text`.
 */
export class Database<Tables> {
  readonly read: Reader<Tables>;
  readonly #waiting: Job<Tables>[] = [];
  #draining: Promise<void> | undefined;
  #closed = false;

  constructor(readonly backend: Backend) {
    this.read = new Reader(backend);
  }

  /**
   * Runs `work` atomically, and resolves once it is on disk. Every other write waits meanwhile,
   * so `work` must await nothing but `tx`: no file, no network and no other write.
   */
  write<Result>(work: (tx: Transaction<Tables>) => Result | Promise<Result>): Promise<Result> {
    if (this.#closed) return Promise.reject(new Error('The database is closed.'));
    return new Promise((resolve, reject) => {
      this.#waiting.push({ work, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#draining;
    await this.backend.close();
  }

  async #drain(): Promise<void> {
    // Requests that arrived in the same turn of the event loop join the first group.
    await nextTurn();
    while (this.#waiting.length > 0) await this.#commit(this.#waiting.splice(0, MAX_GROUP_SIZE));
    this.#draining = undefined;
  }

  async #commit(jobs: Job<Tables>[]): Promise<void> {
    const group = new Group(this.backend);
    const outcomes = [];
    for (const job of jobs) outcomes.push(await attempt(job, new Write(group)));
    group.add({ kind: 'commit' });
    try {
      await group.send();
    } catch (error) {
      for (const job of jobs) job.reject(error);
      return;
    } finally {
      this.read.forget();
    }
    // Refusals wait for the commit too: they may rest on what a neighbour wrote.
    for (const [index, { job, write, settle }] of outcomes.entries()) {
      try {
        const result = settle();
        const failure = group.ended[index];
        if (failure) throw write.errorOf(failure);
        for (const hook of write.hooks) hook();
        job.resolve(result as never);
      } catch (error) {
        job.reject(error);
      }
    }
  }
}

interface Outcome<Tables> {
  job: Job<Tables>;
  write: Write;
  /** Returns what the work returned, or throws what it threw. */
  settle: () => unknown;
}

async function attempt<Tables>(job: Job<Tables>, write: Write): Promise<Outcome<Tables>> {
  try {
    const result = await job.work(new Transaction(write));
    write.end(true);
    return { job, write, settle: () => result };
  } catch (error) {
    write.end(false);
    const settle = (): never => {
      throw error;
    };
    return { job, write, settle };
  }
}
