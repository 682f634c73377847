import { Kysely } from 'kysely';
import type { Compilable, CompiledQuery, Dialect, Driver, QueryResult } from 'kysely';
import type { Backend, Statement } from './backend.js';

type Execute = (statement: Statement) => Promise<QueryResult<unknown>>;

function unsupported(): never {
  throw new Error('Use database.write for a transaction, and pages in place of a stream.');
}

function dialectOver({ dialect }: Backend, execute: Execute): Dialect {
  const nothing = async (): Promise<void> => {};
  const driver: Driver = {
    init: nothing,
    destroy: nothing,
    acquireConnection: async () => ({
      executeQuery: <Row>(query: CompiledQuery) => execute(query) as Promise<QueryResult<Row>>,
      streamQuery: unsupported,
    }),
    releaseConnection: nothing,
    beginTransaction: unsupported,
    commitTransaction: unsupported,
    rollbackTransaction: unsupported,
  };
  return { ...dialect, createDriver: () => driver };
}

let preparedCount = 0;

class Placeholder {
  constructor(readonly name: string) {}
}

/** A query that is built and compiled once, for paths where doing so each time would show. */
export class Prepared<Tables, Params, Row> {
  readonly id = preparedCount++;
  readonly #compiled = new WeakMap<Backend['dialect'], CompiledQuery<Row>>();

  /** `build` gets placeholders: it may pass each on as a value, but not inspect or spread them. */
  constructor(private readonly build: (db: Kysely<Tables>, params: Params) => Compilable<Row>) {}

  bind(session: Session<Tables>, params: Params): Statement {
    let compiled = this.#compiled.get(session.sqlDialect);
    if (!compiled) {
      const placeholders = new Proxy({}, { get: (_target, name: string) => new Placeholder(name) });
      compiled = this.build(session, placeholders as Params).compile();
      this.#compiled.set(session.sqlDialect, compiled);
    }
    const parameters = compiled.parameters.map((value) =>
      value instanceof Placeholder ? params[value.name as keyof Params] : value,
    );
    return { sql: compiled.sql, parameters };
  }
}

/** Kysely, over either the committed data or one write. */
export class Session<Tables> extends Kysely<Tables> {
  readonly sqlDialect: Backend['dialect'];
  readonly #execute: Execute;

  constructor(backend: Backend, execute: Execute) {
    super({ dialect: dialectOver(backend, execute) });
    this.sqlDialect = backend.dialect;
    this.#execute = execute;
  }

  async all<Params, Row>(query: Prepared<Tables, Params, Row>, params: Params): Promise<Row[]> {
    return (await this.#execute(query.bind(this, params))).rows as Row[];
  }

  async first<Params, Row>(
    query: Prepared<Tables, Params, Row>,
    params: Params,
  ): Promise<Row | undefined> {
    return (await this.#execute(query.bind(this, params))).rows[0] as Row | undefined;
  }

  /**
   * As `first`, for a small row that is read far more often than anything is written. The
   * parameters must be text or numbers, and the row must not be changed: it may be shared.
   */
  lookUp<Params, Row>(
    query: Prepared<Tables, Params, Row>,
    params: Params,
  ): Promise<Row | undefined> {
    return this.first(query, params);
  }
}
