// The thread that owns the writing connection, so that no sync ever blocks a request.
import { parentPort, workerData } from 'node:worker_threads';
import type { Step, StepFailure, StepsResult } from './backend.js';
import { SqliteConnection } from './sqlite-connection.js';

export type WriterRequest = Step[] | 'close';
export type WriterAnswer = StepsResult | { lost: StepFailure };

const port = parentPort!;
const connection = new SqliteConnection(workerData as string);
const { handle } = connection;
handle.pragma('journal_mode = WAL');
handle.pragma('synchronous = FULL');
// On macOS, a plain fsync leaves the data in the drive's cache.
handle.pragma('fullfsync = ON');
handle.pragma('foreign_keys = ON');
// A longer log lets a checkpoint write a busy index page once, not once per commit.
handle.pragma('wal_autocheckpoint = 8000');
handle.pragma('journal_size_limit = 67108864');

/** The state of the open write, which may span several messages. */
let failure: StepFailure | undefined;
let statementCount = 0;

function control(sql: string): void {
  connection.run({ sql, parameters: [] });
}

function describe(error: unknown): StepFailure {
  const { message, code } = error as Error & { code?: string };
  return { message, code };
}

function runStatement(step: Step & { kind: 'run' }): StepsResult['result'] {
  const index = statementCount++;
  if (failure) return undefined;
  try {
    const result = connection.run(step);
    if (step.mustChange && !result.numAffectedRows && result.rows.length === 0) {
      failure = { message: 'No row changed.', unchanged: index };
    }
    return result;
  } catch (error) {
    // After some errors, such as a full disk, SQLite has rolled back the whole group.
    if (!handle.inTransaction) throw error;
    failure = describe(error);
    return undefined;
  }
}

function runSteps(steps: Step[]): StepsResult {
  const ended: StepsResult['ended'] = [];
  let result: StepsResult['result'];
  for (const step of steps) {
    result = undefined;
    switch (step.kind) {
      case 'begin':
        if (!handle.inTransaction) control('begin immediate');
        control('savepoint write');
        failure = undefined;
        statementCount = 0;
        break;
      case 'run':
        result = runStatement(step);
        break;
      case 'end':
        if (failure || !step.keep) control('rollback to write');
        control('release write');
        ended.push(failure);
        break;
      case 'commit':
        control('commit');
        break;
    }
  }
  return { ended, failure, result };
}

function answerTo(steps: Step[]): WriterAnswer {
  try {
    return runSteps(steps);
  } catch (error) {
    if (handle.inTransaction) control('rollback');
    return { lost: describe(error) };
  }
}

port.on('message', (request: WriterRequest) => {
  if (request === 'close') {
    handle.close();
    port.close();
  } else {
    port.postMessage(answerTo(request));
  }
});
port.postMessage('ready');
