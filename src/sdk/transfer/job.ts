import { storeApi } from '../../contracts/store/api.js';
import { FAILURES } from '../../contracts/store/errors.js';
import type { Failure } from '../../contracts/store/errors.js';
import type { CompletionJob } from '../../contracts/store/uploads.js';
import type { Connection } from '../connection.js';
import { refusal } from '../errors.js';
import { sleep } from '../retry.js';

const FIRST_POLL_MS = 100;
const SLOWEST_POLL_MS = 2000;

/** A failed job is thrown as the refusal that completing in one request would have met. */
export async function awaitJob(
  connection: Connection,
  job: CompletionJob,
  signal?: AbortSignal,
): Promise<void> {
  let delayMs = FIRST_POLL_MS;
  while (job.status === 'queued' || job.status === 'running') {
    await sleep(delayMs, signal);
    delayMs = Math.min(delayMs * 2, SLOWEST_POLL_MS);
    job = await connection.call(storeApi.getCompletionJob, { params: { id: job.id }, signal });
  }
  if (job.status === 'completed') return;
  const known = Object.hasOwn(FAILURES, job.errorCode ?? '');
  throw refusal(known ? (job.errorCode as Failure) : 'internal');
}
