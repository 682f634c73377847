import { once } from 'node:events';
import { dirname } from 'node:path';
import { Worker } from 'node:worker_threads';
import Sqlite from 'better-sqlite3';
import { sql, SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler } from 'kysely';
import { syncDirectory } from '../durable.js';
import { ConfigurationError, hasErrorCode } from '../errors.js';
import { DatabaseError } from './backend.js';
import type { Backend } from './backend.js';
import { SqliteConnection } from './sqlite-connection.js';
import type { WriterAnswer, WriterRequest } from './sqlite-writer.js';

const dialect: Backend['dialect'] = {
  createAdapter: () => new SqliteAdapter(),
  createQueryCompiler: () => new SqliteQueryCompiler(),
  createIntrospector: (db) => new SqliteIntrospector(db),
};

const types: Backend['types'] = {
  key: sql`text`,
  bytes: sql`blob`,
  serial: sql`integer primary key autoincrement`,
};

/** Node has no file lock, so SQLite's serves. The system drops it however the process ends. */
function lock(file: string): Sqlite.Database {
  const holder = new Sqlite(`${file}.lock`, { timeout: 0 });
  try {
    holder.pragma('journal_mode = MEMORY');
    holder.exec('begin exclusive');
    return holder;
  } catch (error) {
    holder.close();
    if (!hasErrorCode(error, 'SQLITE_BUSY')) throw error;
    throw new ConfigurationError(
      `Another Arkline process is using ${dirname(file)}. Stop it, or choose another data folder.`,
    );
  }
}

async function startWriter(file: string): Promise<Worker> {
  const writer = new Worker(new URL('./sqlite-writer.js', import.meta.url), {
    workerData: file,
    // The thread keeps nothing between messages, and a larger nursery would only add memory.
    resourceLimits: { maxYoungGenerationSizeMb: 4 },
  });
  await once(writer, 'message');
  return writer;
}

/** Opens or creates a database in a folder that exists. Only one process may have it open. */
export async function openSqlite(file: string): Promise<Backend> {
  const holder = lock(file);
  const writer = await startWriter(file).catch((error: Error) => {
    holder.close();
    throw new Error(`Cannot open the database ${file}: ${error.message}`, { cause: error });
  });
  await syncDirectory(dirname(file));
  const reader = new SqliteConnection(file, { readonly: true });

  // One request is outstanding at a time. If the thread dies, its `error` event ends the process.
  let deliver: (answer: WriterAnswer) => void;
  writer.on('message', (answer: WriterAnswer) => deliver(answer));
  const post = (request: WriterRequest): void => writer.postMessage(request);

  return {
    dialect,
    types,
    read: async (statement) => reader.run(statement),
    write: (steps) =>
      new Promise((resolve, reject) => {
        deliver = (answer) =>
          'lost' in answer ? reject(new DatabaseError(answer.lost)) : resolve(answer);
        post(steps);
      }),
    async close() {
      reader.handle.close();
      post('close');
      await once(writer, 'exit');
      holder.close();
    },
  };
}
