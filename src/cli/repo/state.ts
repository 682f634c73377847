// The files from which a rerun resumes a transfer.
import { hash } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { writeFileDurably } from '../../base/durable.js';
import { hasErrorCode } from '../../base/errors.js';
import { OWNER_ONLY_FILE } from '../../base/secrets.js';
import { CommandError } from './failures.js';
import { readJson } from './input.js';

const FORMAT_VERSION = 1;

export const UPLOAD_STATE_SUFFIX = '.arkvory-upload.json';
export const DOWNLOAD_STATE_SUFFIX = '.arkvory-download.json';
export const PART_SUFFIX = '.arkvory-part';

/** A name has at most 255 bytes, so a long one gives way to its hash. */
export function beside(file: string, suffix: string): string {
  const name = basename(file);
  const fits = Buffer.byteLength(`${name}${suffix}.lock`) <= 255;
  return fits ? file + suffix : join(dirname(file), hash('sha256', name) + suffix);
}

export function isTransferState(path: string): boolean {
  return /\.arkvory-(part|(upload|download)\.json(\.lock)?)$/i.test(path);
}

const heldLocks = new Set<string>();
process.on('exit', () => heldLocks.forEach((lock) => rmSync(lock, { force: true })));

/** A process on another machine cannot be asked, so it counts as running. */
function isRunning(holder: string): boolean {
  const [pid, host] = holder.trim().split(' ');
  if (!host) return false;
  if (host !== hostname()) return true;
  try {
    return Number(pid) !== process.pid && process.kill(Number(pid), 0);
  } catch (error) {
    return hasErrorCode(error, 'EPERM');
  }
}

/** The lock of a killed command is taken over at once. */
async function takeLock(lock: string): Promise<void> {
  try {
    await writeFile(lock, `${process.pid} ${hostname()}\n`, { flag: 'wx' });
    heldLocks.add(lock);
  } catch (error) {
    if (!hasErrorCode(error, 'EEXIST')) throw error;
    if (heldLocks.has(lock) || isRunning(await readFile(lock, 'utf8'))) {
      const message = `Another command is doing this transfer. If none is, delete ${lock}.`;
      throw new CommandError('state_locked', message);
    }
    await rm(lock, { force: true });
    await takeLock(lock);
  }
}

/** What one transfer has noted down. `transfer` describes it, so that no other can take it up. */
export class StateFile<Saved> {
  readonly #transfer: unknown;

  constructor(
    readonly path: string,
    transfer: object,
  ) {
    this.#transfer = JSON.parse(JSON.stringify(transfer));
  }

  /** Runs `work` while no other command can, with what an earlier run has saved. */
  async use<Result>(work: (saved?: Saved) => Promise<Result>): Promise<Result> {
    const lock = `${this.path}.lock`;
    await takeLock(lock);
    try {
      return await work(await this.#read());
    } finally {
      await rm(lock, { force: true });
      heldLocks.delete(lock);
    }
  }

  save(saved: Saved): Promise<void> {
    const file = { version: FORMAT_VERSION, transfer: this.#transfer, saved };
    return writeFileDurably(this.path, `${JSON.stringify(file, null, 2)}\n`, OWNER_ONLY_FILE);
  }

  remove(): Promise<void> {
    return rm(this.path, { force: true });
  }

  async #read(): Promise<Saved | undefined> {
    if (!existsSync(this.path)) return undefined;
    type Stored = { version: number; transfer: unknown; saved: Saved };
    const file = await readJson<Stored>(this.path).catch((error: unknown) => {
      if (!(error instanceof CommandError)) throw error;
    });
    if (file?.version === FORMAT_VERSION && isDeepStrictEqual(file.transfer, this.#transfer)) {
      return file.saved;
    }
    const message =
      `${this.path} is damaged, or is from a transfer of other bytes or with other options. ` +
      'Delete it to start afresh.';
    throw new CommandError('checkpoint_mismatch', message);
  }
}
