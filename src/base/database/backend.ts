// What a database engine provides. Everything above this file is the same for every engine.
import type { CompiledQuery, Dialect, QueryResult, RawBuilder } from 'kysely';

export type Statement = Pick<CompiledQuery, 'sql' | 'parameters'>;

export type Step =
  /** Starts one write of the group. */
  | { kind: 'begin' }
  /** Fails its write on an error or, with `mustChange`, when it changes no row. */
  | ({ kind: 'run'; mustChange?: boolean } & Statement)
  /** Keeps the write, unless told not to or one of its statements failed. */
  | { kind: 'end'; keep: boolean }
  /** Makes the kept writes durable together. */
  | { kind: 'commit' };

export interface StepFailure {
  message: string;
  code?: string;
  /** Set when a `mustChange` statement changed nothing: which of its write's statements, from 0. */
  unchanged?: number;
}

export interface StepsResult {
  /** For each `end` step, why its write failed. */
  ended: (StepFailure | undefined)[];
  /** Why the write that is still open has failed. Its later statements are skipped. */
  failure?: StepFailure;
  /** The result of the last step, if that was a statement. */
  result?: QueryResult<unknown>;
}

/** Column types that each engine spells in its own way. */
export interface ColumnTypes {
  /** Text that compares by its UTF-8 bytes. Use it for whatever is indexed or sorted. */
  key: RawBuilder<unknown>;
  bytes: RawBuilder<unknown>;
  /** A primary key that counts up and never repeats a number. */
  serial: RawBuilder<unknown>;
}

export interface Backend {
  readonly dialect: Omit<Dialect, 'createDriver'>;
  readonly types: ColumnTypes;
  /** Sees only durable commits. */
  read(statement: Statement): Promise<QueryResult<unknown>>;
  /** Runs steps in order on the one writing connection. A rejection undoes the whole group. */
  write(steps: Step[]): Promise<StepsResult>;
  close(): Promise<void>;
}

/** A statement that the database refused. */
export class DatabaseError extends Error {
  override readonly name = 'DatabaseError';
  readonly code: string | undefined;

  constructor({ message, code }: StepFailure) {
    super(message);
    this.code = code;
  }
}
