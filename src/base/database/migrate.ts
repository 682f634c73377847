import type { ColumnDefinitionBuilder, Kysely } from 'kysely';
import { ConfigurationError } from '../errors.js';
import type { ColumnTypes } from './backend.js';
import type { Database } from './database.js';

export interface Migration {
  /** Recorded in the database once applied. */
  readonly name: string;
  up(db: Kysely<unknown>, types: ColumnTypes): Promise<void>;
}

export function required(column: ColumnDefinitionBuilder): ColumnDefinitionBuilder {
  return column.notNull();
}

export function addIndex(db: Kysely<unknown>, table: string, columns: string[]): Promise<void> {
  const name = [table, ...columns].join('_');
  return db.schema.createIndex(name).on(table).columns(columns).execute();
}

interface Ledger {
  migrations: { name: string; appliedAt: number };
}

/** Applies those that are missing, in the order of the list: all of them or none. */
export async function migrate<Tables>(
  database: Database<Tables>,
  migrations: readonly Migration[],
): Promise<void> {
  await database.write(async (tx) => {
    const db = tx as unknown as Kysely<Ledger>;
    await db.schema
      .createTable('migrations')
      .ifNotExists()
      .addColumn('name', 'text', (column) => column.primaryKey())
      .addColumn('appliedAt', 'bigint', required)
      .execute();
    const rows = await db.selectFrom('migrations').select('name').execute();
    const applied = rows.map(({ name }) => name);

    const unknown = applied.find((name) => !migrations.some((known) => known.name === name));
    if (unknown) {
      throw new ConfigurationError(
        `The database was written by a newer version of Arkline (it has migration "${unknown}").`,
      );
    }
    for (const migration of migrations.filter(({ name }) => !applied.includes(name))) {
      await migration.up(tx as unknown as Kysely<unknown>, database.backend.types);
      const record = { name: migration.name, appliedAt: Date.now() };
      await db.insertInto('migrations').values(record).execute();
    }
  });
}
