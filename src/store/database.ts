import type { Compilable, Kysely } from 'kysely';
import type { Database } from '../base/database/database.js';
import { Prepared } from '../base/database/session.js';
import type { Session } from '../base/database/session.js';
import type { Transaction } from '../base/database/transaction.js';
import type { Tables } from './schema.js';

export type StoreDatabase = Database<Tables>;
/** Either `database.read` or a transaction. */
export type Db = Session<Tables>;
export type Tx = Transaction<Tables>;

/** A query for `db.first`, `db.all` or `tx.defer`. */
export function prepare<Params, Row>(
  build: (db: Kysely<Tables>, params: Params) => Compilable<Row>,
): Prepared<Tables, Params, Row> {
  return new Prepared(build);
}

/** How a stored time goes over the wire. */
export function timestamp(epochMs: number): string {
  return new Date(epochMs).toISOString();
}
