import type { DuckDBConnection } from '@duckdb/node-api';
import { quoteText } from '../quote.js';
import { clockMacrosFor, macrosFor } from '../syntax/macros.js';
import { connect } from './instances.js';

/** What DuckDB's serializers answer when they refuse a statement. */
export interface Refusal {
  error: true;
  error_type: string;
  error_message: string;
  error_subtype?: string;
  position?: string;
}

export type Serialized<T> = Refusal | (T & { error: false });

const COMPACT = 'skip_null := true, skip_empty := true';

/** DuckDB writes doubles as JavaScript would, not as JSON allows. */
const NON_FINITE = /(?<="value":)(-?Infinity|-?NAN)(?=})/g;
/** Stands for "nowhere" and is too large to survive a round trip through a double. */
const NO_LOCATION = /"query_location":18446744073709551615,/g;

/** The connections of one query, with the macros that its text calls for. */
export class Session {
  private executor: Promise<DuckDBConnection> | undefined;

  private constructor(
    private readonly planner: DuckDBConnection,
    private readonly macros: string[],
  ) {}

  static async open(query: string): Promise<Session> {
    const macros = macrosFor(query);
    const planner = await connect('planner');
    for (const macro of [...macros, ...clockMacrosFor(query)]) await planner.run(macro);
    return new Session(planner, macros);
  }

  /** The connection on which the query runs. */
  connection(): Promise<DuckDBConnection> {
    this.executor ??= connect('queries').then(async (connection) => {
      for (const macro of this.macros) await connection.run(macro);
      return connection;
    });
    return this.executor;
  }

  async parse<T>(sql: string): Promise<Serialized<T>> {
    const [tree] = await this.evaluate([`json_serialize_sql(${quoteText(sql)}, ${COMPACT})`]);
    return JSON.parse(tree!.replace(NO_LOCATION, '')) as Serialized<T>;
  }

  /** The text of each query tree. */
  print(nodes: readonly object[]): Promise<string[]> {
    const trees = nodes.map((node) => JSON.stringify({ statements: [{ node }] }));
    return this.evaluate(trees.map((tree) => `json_deserialize_sql(${quoteText(tree)})`));
  }

  /** The bound plan of each query, with its constants folded. */
  async bind<T>(queries: readonly string[]): Promise<Serialized<T>[]> {
    const plans = await this.evaluate(
      queries.map((sql) => `json_serialize_plan(${quoteText(sql)}, ${COMPACT}, optimize := true)`),
    );
    return plans.map((plan) => JSON.parse(plan.replace(NON_FINITE, '"$1"')) as Serialized<T>);
  }

  private async evaluate(expressions: string[]): Promise<string[]> {
    if (expressions.length === 0) return [];
    const result = await this.planner.runAndReadAll(`SELECT ${expressions.join(', ')}`);
    return result.getRows()[0] as string[];
  }

  async close(): Promise<void> {
    this.planner.closeSync();
    const connection = await this.executor?.catch(() => undefined);
    connection?.closeSync();
  }
}
