import Sqlite from 'better-sqlite3';
import type { QueryResult } from 'kysely';
import { LRUCache } from 'lru-cache';
import type { Statement } from './backend.js';

/** A connection that prepares each statement once. */
export class SqliteConnection {
  readonly handle: Sqlite.Database;
  readonly #statements = new LRUCache<string, Sqlite.Statement>({ max: 500 });

  constructor(file: string, options?: Sqlite.Options) {
    this.handle = new Sqlite(file, options);
    // 4 MiB holds the upper levels of the indexes, and the system caches the rest anyway.
    this.handle.pragma('cache_size = -4096');
  }

  run({ sql, parameters }: Statement): QueryResult<unknown> {
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, (statement = this.handle.prepare(sql)));
    if (statement.reader) return { rows: statement.all(parameters) };
    return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
  }
}
