/** This thread's DuckDB instances. Each is opened when it is first needed. */
import { join } from 'node:path';
import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import { messageOf } from '../../../base/errors.js';
import { scratchFolder } from '../../batch/scratch.js';
import { quoteText } from '../quote.js';

/**
 * - `planner` parses and binds queries, and never runs one.
 * - `queries` runs users' queries. It can reach no file outside the scratch folder.
 * - `files` reads and writes CSV and Parquet, and never sees a user's query.
 */
export type Role = 'planner' | 'queries' | 'files';

const NO_EXTENSIONS = {
  autoinstall_known_extensions: 'false',
  autoload_known_extensions: 'false',
  allow_community_extensions: 'false',
};

async function open(role: Role): Promise<DuckDBInstance> {
  const resources: Record<string, string> =
    role === 'planner'
      ? { threads: '1', temp_directory: '' }
      : {
          memory_limit: process.env.ARKLINE_SQL_MEMORY_LIMIT ?? '1GiB',
          temp_directory: join(scratchFolder(), `${role}-spill`),
          enable_external_file_cache: 'false',
        };
  const instance = await DuckDBInstance.create(':memory:', { ...NO_EXTENSIONS, ...resources });
  const connection = await instance.connect();
  try {
    await connection.run(await settingsFor(role, connection));
  } finally {
    connection.closeSync();
  }
  return instance;
}

async function settingsFor(role: Role, connection: DuckDBConnection): Promise<string> {
  const settings = ["GLOBAL TimeZone = 'UTC'", "GLOBAL Calendar = 'gregorian'"];
  if (role === 'planner') {
    // Folding constants is all that the compiler wants from the optimizer.
    const others = await connection.runAndReadAll(
      "SELECT string_agg(name, ',') FROM duckdb_optimizers() WHERE name <> 'expression_rewriter'",
    );
    settings.push(`disabled_optimizers = ${quoteText(String(others.value(0, 0)))}`);
  }
  if (role === 'queries') settings.push(`allowed_directories = [${quoteText(scratchFolder())}]`);
  if (role !== 'files')
    settings.push('enable_external_access = false', 'lock_configuration = true');
  return settings.map((setting) => `SET ${setting};`).join('\n');
}

const instances = new Map<Role, Promise<DuckDBInstance>>();

export async function connect(role: Role): Promise<DuckDBConnection> {
  if (!instances.has(role)) instances.set(role, open(role));
  return (await instances.get(role)!).connect();
}

/** Call it only once every query has ended: ending a thread during one aborts the process. */
export async function closeInstances(): Promise<void> {
  const opened = await Promise.allSettled(instances.values());
  instances.clear();
  for (const result of opened) if (result.status === 'fulfilled') result.value.closeSync();
}

/** DuckDB's message without the excerpt of the statement, which is ours and not the user's. */
export function causeOf(error: unknown): string {
  const [cause = ''] = messageOf(error).split(/\n+LINE \d+:|\n\s*Candidate functions:/);
  const advice = / Use TRY\(\.\.\.\) to return NULL.*$/;
  return cause.replace(/\s+/g, ' ').replace(advice, '').trim().slice(0, 1000);
}

/** Whether some record's value may be at fault, rather than the query or the machine. */
export function isValueError(error: unknown): boolean {
  const kinds =
    /^(Conversion|Invalid Input|Out of Range|Not implemented|Invalid type|Syntax) Error/;
  return kinds.test(messageOf(error));
}

export function isBindError(error: unknown): boolean {
  return /^(Binder|Mismatch Type|Parser|Catalog) Error/.test(messageOf(error));
}
