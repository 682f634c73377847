import { hash, randomUUID } from 'node:crypto';
import { access, constants } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ensureDirectory } from '../../base/durable.js';
import { openFileSource } from '../../base/file-source.js';
import type { FileSource } from '../../base/file-source.js';
import { ArkvoryHttpError } from '../../sdk/index.js';
import type { UploadOptions } from '../../sdk/index.js';
import { sha256Of } from '../../sdk/transfer/source.js';
import { CommandError } from './failures.js';
import { readJson } from './input.js';
import { cliHome, OWNER_ONLY_FOLDER } from './profiles.js';
import type { Session } from './session.js';
import { beside, StateFile, UPLOAD_STATE_SUFFIX } from './state.js';

export interface UploadFlags {
  label?: string[];
  file?: string;
  state?: string;
  parallel?: number;
}

export type Notes = Pick<UploadOptions, 'labels' | 'metadata'>;

/** Everything that makes two uploads the same one. */
interface UploadPlan extends Notes {
  target: { name: string } | { path: string } | { package: string };
  sha256: string;
}

type Send<Result> = (options: UploadOptions) => Promise<Result>;

export async function readNotes({ label = [], file }: UploadFlags): Promise<Notes> {
  const { labels = [], metadata, ...others } = file ? await readJson<Notes>(file) : {};
  if (Object.keys(others).length > 0 || !Array.isArray(labels)) {
    throw new CommandError('usage', `${file} may hold only "labels", a list, and "metadata".`);
  }
  const all = [...new Set([...labels, ...label])].sort();
  return { labels: all.length > 0 ? all : undefined, metadata };
}

function isDeadUpload(error: unknown): boolean {
  const reason = error instanceof ArkvoryHttpError && error.reason;
  return reason === 'upload_state' || reason === 'upload_expired';
}

/** The file itself is at fault, so the rerun will come with another. */
function isHopeless(error: unknown): boolean {
  if (!(error instanceof ArkvoryHttpError)) return false;
  return error.status === 400 || error.status === 422 || error.reason === 'version_exists';
}

/** Sends under an idempotency key that is kept in `statePath`, or else in the client's folder. */
export async function sendResumably<Result>(
  session: Session,
  plan: UploadPlan,
  statePath: string | undefined,
  send: Send<Result>,
): Promise<Result> {
  const transfer = { server: session.server, repository: session.repositoryName, ...plan };
  const fingerprint = hash('sha256', JSON.stringify(transfer));
  if (statePath === undefined) {
    statePath = join(cliHome(session.env), 'uploads', fingerprint + UPLOAD_STATE_SUFFIX);
    await ensureDirectory(dirname(statePath), OWNER_ONLY_FOLDER);
  }
  const state = new StateFile<{ idempotencyKey: string; uploadId: string }>(statePath, transfer);
  const { sha256, labels, metadata } = plan;
  // Until the store has reserved an upload there is nothing to resume, and no state to trip over.
  const sendUnder = (idempotencyKey: string): Promise<Result> =>
    send({
      sha256,
      labels,
      metadata,
      idempotencyKey,
      onReserved: ({ id }) => state.save({ idempotencyKey, uploadId: id }),
    });

  return state.use(async (saved) => {
    // A version takes one artifact only, so publishing a package again must find the first.
    const key = saved?.idempotencyKey ?? ('package' in plan.target ? fingerprint : randomUUID());
    try {
      const result = await sendUnder(key).catch((error: unknown) => {
        if (!isDeadUpload(error)) throw error;
        return sendUnder(randomUUID());
      });
      await state.remove();
      return result;
    } catch (error) {
      if (isHopeless(error)) await state.remove();
      throw error;
    }
  });
}

async function statePathBeside(file: string): Promise<string | undefined> {
  return access(dirname(file), constants.W_OK).then(
    () => beside(file, UPLOAD_STATE_SUFFIX),
    () => undefined,
  );
}

/** Uploads one file for a command, with a progress bar. `send` says what becomes of it. */
export async function uploadFile<Result>(
  session: Session,
  file: string,
  { target, ...flags }: UploadFlags & Pick<UploadPlan, 'target'>,
  send: (source: FileSource, options: UploadOptions) => Promise<Result>,
): Promise<Result> {
  const source = await openFileSource(file);
  const notes = await readNotes(flags);
  // Hashing can take minutes, so a wrong address or key is found out before it.
  await session.client.identity.me();
  const statePath = flags.state ?? (await statePathBeside(file));
  return session.withProgress(async (onProgress) => {
    const plan = { target, sha256: await sha256Of(source, { onProgress }), ...notes };
    return sendResumably(session, plan, statePath, (options) =>
      send(source, { ...options, parallel: flags.parallel, onProgress }),
    );
  });
}
