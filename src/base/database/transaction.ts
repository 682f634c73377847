import type { QueryResult } from 'kysely';
import { DatabaseError } from './backend.js';
import type { Backend, Statement, Step, StepFailure, StepsResult } from './backend.js';
import { Session } from './session.js';
import type { Prepared } from './session.js';

/** The steps of one commit group. They travel together, and only when an answer is needed. */
export class Group {
  /** Why each write that has ended failed, in order. */
  readonly ended: StepsResult['ended'] = [];
  #steps: Step[] = [];
  #sent: Promise<unknown> = Promise.resolve();

  constructor(readonly backend: Backend) {}

  add(step: Step): void {
    this.#steps.push(step);
  }

  /** Once this has rejected, the group is lost and every later call rejects too. */
  send(): Promise<StepsResult> {
    const steps = this.#steps;
    this.#steps = [];
    const sent = this.#sent.then(async () => {
      const answer = await this.backend.write(steps);
      this.ended.push(...answer.ended);
      return answer;
    });
    this.#sent = sent;
    return sent;
  }
}

/** One write's share of a group. */
export class Write {
  readonly hooks: (() => void)[] = [];
  readonly #whenUnchanged: ((() => Error) | undefined)[] = [];
  #open = true;

  constructor(readonly group: Group) {
    group.add({ kind: 'begin' });
  }

  queue({ sql, parameters }: Statement, whenUnchanged?: () => Error): void {
    if (!this.#open) throw new Error('A transaction was used after its write had ended.');
    this.#whenUnchanged.push(whenUnchanged);
    this.group.add({ kind: 'run', sql, parameters, mustChange: whenUnchanged !== undefined });
  }

  async execute(statement: Statement): Promise<QueryResult<unknown>> {
    this.queue(statement);
    const { failure, result } = await this.group.send();
    if (failure) throw this.errorOf(failure);
    return result!;
  }

  end(keep: boolean): void {
    this.#open = false;
    this.group.add({ kind: 'end', keep });
  }

  errorOf(failure: StepFailure): Error {
    if (failure.unchanged === undefined) return new DatabaseError(failure);
    return this.#whenUnchanged[failure.unchanged]!();
  }
}

/**
 * What a write works through. A failed statement fails the whole write even if its error is
 * caught, as in PostgreSQL: use `onConflict` where a clash is expected.
 */
export class Transaction<Tables> extends Session<Tables> {
  readonly #write: Write;

  constructor(write: Write) {
    super(write.group.backend, (statement) => write.execute(statement));
    this.#write = write;
  }

  /**
   * Runs a statement in its turn without waiting for it, which saves a round trip. With
   * `whenUnchanged`, the write fails with that error if the statement changes no row.
   */
  defer<Params>(
    query: Prepared<Tables, Params, unknown>,
    params: Params,
    whenUnchanged?: () => Error,
  ): void {
    this.#write.queue(query.bind(this, params), whenUnchanged);
  }

  /** Runs once the write is durable and before its caller hears so; never if it fails. */
  afterCommit(hook: () => void): void {
    this.#write.hooks.push(hook);
  }
}
