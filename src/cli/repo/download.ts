import { constants, lstatSync } from 'node:fs';
import { mkdir, open, rm } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { renameDurably } from '../../base/durable.js';
import { openFileSource } from '../../base/file-source.js';
import { appendAndSync } from '../../base/file-streams.js';
import type { ByteStream } from '../../contracts/operation.js';
import { ArkvoryIntegrityError } from '../../sdk/index.js';
import type { Download, DownloadOptions } from '../../sdk/index.js';
import { CommandError } from './failures.js';
import type { Session } from './session.js';
import { beside, DOWNLOAD_STATE_SUFFIX, PART_SUFFIX, StateFile } from './state.js';

const { O_APPEND, O_CREAT, O_NOFOLLOW, O_WRONLY } = constants;

interface DownloadPlan {
  /** What was asked for, to tell this download from another to the same file. */
  target: object;
  out: string;
  overwrite?: boolean;
  start(options: DownloadOptions): Promise<Download>;
}

interface Downloaded {
  file: string;
  artifactId: string;
  size: string;
  sha256: string;
}

interface Saved {
  size: number;
  sha256: string;
}

/** A link that leads nowhere counts too. */
export function isTaken(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

function requireFree({ out, overwrite }: DownloadPlan): void {
  if (!isTaken(out)) return;
  if (lstatSync(out).isDirectory()) {
    throw new CommandError('destination_exists', `${out} is a folder. Name the file to write.`);
  }
  if (overwrite) return;
  throw new CommandError('destination_exists', `${out} exists. Only --overwrite replaces it.`);
}

async function heldBytes(part: string, saved?: Saved): Promise<DownloadOptions['resume']> {
  if (!saved || saved.size === 0 || !isTaken(part)) return undefined;
  // The store refuses an empty range, so the last byte is always fetched.
  return { bytes: (await openFileSource(part)).slice(0, saved.size - 1), sha256: saved.sha256 };
}

/** Whatever arrived before a failure is kept for the next run. */
async function writePart(part: string, { offset, body }: Download): Promise<void> {
  const failures: unknown[] = [];
  async function* untilFailure(): ByteStream {
    try {
      yield* body;
    } catch (error) {
      failures.push(error);
    }
  }
  const file = await open(part, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW);
  try {
    await file.truncate(offset);
    await appendAndSync(file, part, untilFailure());
  } finally {
    await file.close();
  }
  if (failures.length > 0) throw failures[0];
}

/** The file gets its name only once it is whole, checked and on disk. */
export async function saveDownload(
  session: Session,
  plan: DownloadPlan,
  onProgress?: DownloadOptions['onProgress'],
): Promise<Downloaded> {
  const { target, out } = plan;
  requireFree(plan);
  await mkdir(dirname(out), { recursive: true });
  const part = beside(out, PART_SUFFIX);
  const transfer = { server: session.server, repository: session.repositoryName, target };
  const state = new StateFile<Saved>(beside(out, DOWNLOAD_STATE_SUFFIX), transfer);
  const connection = new AbortController();

  return state.use(async (saved) => {
    try {
      const resume = await heldBytes(part, saved);
      const download = await plan.start({ resume, onProgress, signal: connection.signal });
      const { artifactId, size, sha256, offset } = download;
      if (offset === 0) {
        // Bytes of an older file must not outlast the state that describes them.
        await rm(part, { force: true });
        await state.save({ size, sha256 });
      }
      await writePart(part, download);
      requireFree(plan);
      await renameDurably(part, out);
      await state.remove();
      return { file: resolve(out), artifactId, size: String(size), sha256 };
    } catch (error) {
      connection.abort();
      if (error instanceof ArkvoryIntegrityError) {
        await Promise.all([rm(part, { force: true }), state.remove()]);
      }
      throw error;
    }
  });
}

/** Downloads one file for a command, with a progress bar. */
export function downloadFile(session: Session, plan: DownloadPlan): Promise<Downloaded> {
  if (/[/\\]$/.test(plan.out) || ['', '-'].includes(plan.out)) {
    throw new CommandError('usage', 'The output must be the name of a file.');
  }
  return session.withProgress((onProgress) => saveDownload(session, plan, onProgress));
}
