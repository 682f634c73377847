import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Selectable, SelectQueryBuilder, Updateable } from 'kysely';
import pLimit from 'p-limit';
import { storeApi } from '../../contracts/store/api.js';
import { FAILURES } from '../../contracts/store/errors.js';
import type { CompletionJob } from '../../contracts/store/uploads.js';
import type { StoreContext } from '../context.js';
import type { Db } from '../database.js';
import { found, StoreError } from '../errors.js';
import { toStoreError } from '../http/envelope.js';
import { authorize } from '../identity/authorizer.js';
import type { Caller } from '../identity/caller.js';
import type { Tables } from '../schema.js';
import type { Completion } from './completion.js';
import type { TransferTables } from './schema.js';
import { getUpload, requireWritable } from './uploads.js';
import type { UploadKey } from './uploads.js';

const MAX_RUNNING = 4;
const MAX_OPEN = 10_000;
const MAX_OPEN_PER_OWNER = 100;
/** The pause after each failed attempt but the last. */
const RETRY_DELAYS_MS = [1000, 4000, 15_000, 60_000];
const RECORDING_DELAY_MS = 5000;

type JobRow = Selectable<TransferTables['completionJobs']>;

function toJob({
  actor: _actor,
  secretHash: _secretHash,
  credentialId,
  ...job
}: JobRow): CompletionJob {
  return { ...job, credentialId: credentialId ?? undefined };
}

function openJobs(db: Db): SelectQueryBuilder<Tables, 'completionJobs', object> {
  return db.selectFrom('completionJobs').where('status', 'in', ['queued', 'running']);
}

async function countOpenJobs(db: Db, owner?: string): Promise<number> {
  const { count } = await openJobs(db)
    .$if(owner !== undefined, (query) => query.where('owner', '=', owner!))
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .executeTakeFirstOrThrow();
  return count;
}

async function requireRoom(db: Db, owner: string): Promise<void> {
  const ownerIsFull = (await countOpenJobs(db, owner)) >= MAX_OPEN_PER_OWNER;
  if (ownerIsFull || (await countOpenJobs(db)) >= MAX_OPEN) throw new StoreError('queue_full');
}

/** Completions that need no open connection, and that a restart takes up again. */
export class CompletionJobs {
  readonly #withSlot = pLimit(MAX_RUNNING);

  constructor(
    private readonly context: StoreContext,
    private readonly completion: Completion,
  ) {
    const { database, metrics, background } = context;
    metrics.gauge('completion_jobs', 'Completion jobs that are queued or running.', () =>
      countOpenJobs(database.read),
    );
    background.run('resuming completion jobs', async () => {
      for (const job of await openJobs(database.read).selectAll().execute()) this.#start(job);
    });
  }

  async get({ owner }: Caller, id: string): Promise<CompletionJob> {
    const job = await this.context.database.read
      .selectFrom('completionJobs')
      .selectAll()
      .where((where) => where.and({ id, owner }))
      .executeTakeFirst();
    return toJob(found(job));
  }

  /** An upload has one job. Asking again returns it, and queues it anew if it has failed. */
  enqueue(caller: Caller, key: UploadKey): Promise<CompletionJob> {
    return this.context.database.write(async (tx) => {
      const upload = await getUpload(tx, key);
      const earlier = await tx
        .selectFrom('completionJobs')
        .selectAll()
        .where('uploadId', '=', upload.id)
        .executeTakeFirst();
      if (earlier && earlier.status !== 'failed') return toJob(earlier);
      requireWritable(upload);
      await requireRoom(tx, caller.owner);

      const job: JobRow = {
        id: earlier?.id ?? randomUUID(),
        uploadId: upload.id,
        repository: upload.repository,
        owner: caller.owner,
        actor: caller.actor,
        credentialId: caller.credential === 'service-key' ? caller.credentialId : null,
        secretHash: caller.credential === 'session' ? null : caller.secretHash,
        status: 'queued',
        generation: earlier?.generation ?? 0,
        attempts: 0,
        errorCode: null,
      };
      await tx
        .insertInto('completionJobs')
        .values(job)
        .onConflict((conflict) => conflict.column('id').doUpdateSet(job))
        .execute();
      tx.afterCommit(() => this.#start(job));
      return toJob(job);
    });
  }

  #start(job: JobRow): void {
    const { background, stopping, log } = this.context;
    background.run('a completion job', async () => {
      for (let current = job; ;) {
        try {
          current = await this.#withSlot(() => this.#attempt(current));
          if (current.status !== 'queued') return;
        } catch (error) {
          // The job's own row could not be written, as on a full disk. It must not be forgotten.
          stopping.throwIfAborted();
          log.error({ err: error, jobId: job.id }, 'recording a completion job failed');
        }
        const delayMs = RETRY_DELAYS_MS[current.attempts - 1] ?? RECORDING_DELAY_MS;
        await sleep(delayMs, undefined, { signal: stopping });
      }
    });
  }

  async #attempt(job: JobRow): Promise<JobRow> {
    const { stopping, log } = this.context;
    const { id, uploadId, repository, owner, actor } = job;
    stopping.throwIfAborted();
    const attempts = job.attempts + 1;
    await this.#update(id, { status: 'running', attempts, generation: job.generation + 1 });
    try {
      await this.#requireRight(job);
      await this.completion.complete({ id: uploadId, repository, owner }, actor, stopping);
      return await this.#update(id, { status: 'completed', errorCode: null });
    } catch (error) {
      stopping.throwIfAborted();
      const { failure } = toStoreError(error);
      const mayPass = FAILURES[failure][0] >= 500;
      if (mayPass) log.error({ err: error, jobId: id }, 'an attempt to complete an upload failed');
      const status = mayPass && attempts <= RETRY_DELAYS_MS.length ? 'queued' : 'failed';
      return this.#update(id, { status, errorCode: failure });
    }
  }

  async #requireRight({ secretHash, repository }: JobRow): Promise<void> {
    if (secretHash === null) return;
    const { authenticator, database } = this.context;
    const caller = await authenticator.refresh(database.read, { secretHash });
    authorize(caller, storeApi.enqueueCompletion, { repository });
  }

  #update(id: string, change: Updateable<JobRow>): Promise<JobRow> {
    return this.context.database.write((tx) =>
      tx
        .updateTable('completionJobs')
        .set(change)
        .where('id', '=', id)
        .returningAll()
        .executeTakeFirstOrThrow(),
    );
  }
}
