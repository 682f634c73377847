import { lstat, mkdir, readdir } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { hasErrorCode } from '../../base/errors.js';
import { openFileSource } from '../../base/file-source.js';
import type { Asset, Progress, PutOptions, RawResult } from '../../sdk/index.js';
import { requireValidPath } from '../../sdk/repository/assets.js';
import { inParallel } from '../../sdk/transfer/parallel.js';
import { needsParts } from '../../sdk/transfer/parts.js';
import { sha256Of } from '../../sdk/transfer/source.js';
import { collect } from './command.js';
import { isTaken, saveDownload } from './download.js';
import { CommandError } from './failures.js';
import type { Session } from './session.js';
import { isTransferState } from './state.js';
import { readNotes, sendResumably } from './upload.js';
import type { UploadFlags } from './upload.js';

const FILES_AT_A_TIME = 8;

interface Summary {
  transferred: number;
  unchanged: number;
  transferredBytes: string;
}

/** Moves one file, and returns its size, or `undefined` if it was there already. */
type Move<Item> = (item: Item, onProgress: (step: Progress) => void) => Promise<number | undefined>;

/** `a`, `a/` and `/a/` all name the folder `a/`; `/` and `.` name the whole repository. */
export function folderPrefix(path: string): string {
  const bare = path.replace(/^\/+|\/+$/g, '');
  return bare === '' || bare === '.' ? '' : `${bare}/`;
}

function moveAll<Item extends { path: string }>(
  session: Session,
  { phase, items, parallel }: { phase: string; items: Item[]; parallel?: number },
  move: Move<Item>,
): Promise<Summary> {
  return session.withProgress(async (show) => {
    const status = { phase, done: 0, total: items.length, movedBytes: 0 };
    let transferred = 0;
    let bytes = 0;
    show?.(status);
    await inParallel(items, parallel ?? FILES_AT_A_TIME, async (item) => {
      let counted = 0;
      const onProgress = (step: Progress): void => {
        if (step.phase === 'hashing') return;
        status.movedBytes += step.done - counted;
        counted = step.done;
        show?.(status);
      };
      const size = await move(item, onProgress).catch((error: Error) => {
        error.message = `${item.path}: ${error.message}`;
        throw error;
      });
      if (size !== undefined) transferred++;
      bytes += size ?? 0;
      status.done++;
      show?.(status);
    });
    return { transferred, unchanged: items.length - transferred, transferredBytes: String(bytes) };
  });
}

/** Links are left out: following one could publish a file from outside the folder. */
async function listFiles(folder: string): Promise<{ files: string[]; ignored: string[] }> {
  const found = { files: [] as string[], ignored: [] as string[] };
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    if (entry.isDirectory() || isTransferState(entry.name)) continue;
    const name = relative(folder, join(entry.parentPath, entry.name)).replaceAll(sep, '/');
    (entry.isFile() ? found.files : found.ignored).push(name);
  }
  return found;
}

export async function uploadFolder(
  session: Session,
  folder: string,
  prefix: string,
  flags: UploadFlags,
): Promise<Summary & { ignored: string[] }> {
  const { assets, artifacts } = session.repository;
  const notes = await readNotes(flags);
  const { files, ignored } = await listFiles(folder);
  const items = files.map((name) => ({ file: join(folder, name), path: prefix + name }));
  for (const { path } of items) requireValidPath(path);
  const stored = new Map<string, string>();
  for await (const { path, artifactId } of assets.list(prefix)) stored.set(path, artifactId);

  const job = { phase: 'sending', items, parallel: flags.parallel };
  const summary = await moveAll(session, job, async ({ file, path }, onProgress) => {
    const source = await openFileSource(file);
    const sha256 = await sha256Of(source, {});
    const artifactId = stored.get(path);
    // With labels or metadata, `put` has to compare those too.
    if (artifactId && !notes.labels && !notes.metadata) {
      if ((await artifacts.get(artifactId)).descriptor.sha256 === sha256) return undefined;
    }
    const put = (options: PutOptions): Promise<RawResult> =>
      assets.put(path, source, { ...options, onProgress });
    const { created } = needsParts(source)
      ? await sendResumably(session, { target: { path }, sha256, ...notes }, undefined, put)
      : await put({ sha256, ...notes });
    return created ? source.size : undefined;
  });
  return { ...summary, ignored };
}

/** The store's own rules for a path leave no way out of a folder, but no server is trusted. */
function requireSafePath(path: string, prefix: string): void {
  const isSafe = (segment: string): boolean =>
    !/^[. ]*$|[\\:\0]/.test(segment) && !isTransferState(segment);
  if (path.startsWith(prefix) && path.slice(prefix.length).split('/').every(isSafe)) return;
  throw new CommandError('unsafe_path', `${path} cannot be saved safely inside a folder.`);
}

/** Creates the folders on the way to `name` one by one, and goes through no link. */
async function prepareFolders(root: string, name: string): Promise<void> {
  let folder = root;
  for (const segment of name.split('/').slice(0, -1)) {
    folder = join(folder, segment);
    await mkdir(folder).catch((error: unknown) => {
      if (!hasErrorCode(error, 'EEXIST')) throw error;
    });
    if (!(await lstat(folder)).isDirectory()) {
      throw new CommandError('unsafe_path', `${folder} is a link or a file, not a folder.`);
    }
  }
}

async function isSameFile(session: Session, file: string, { artifactId }: Asset): Promise<boolean> {
  if (!isTaken(file) || !(await lstat(file)).isFile()) return false;
  const { size, sha256 } = (await session.repository.artifacts.get(artifactId)).descriptor;
  const source = await openFileSource(file);
  return source.size === Number(size) && (await sha256Of(source, {})) === sha256;
}

export async function downloadFolder(
  session: Session,
  prefix: string,
  folder: string,
  { overwrite, parallel }: { overwrite?: boolean; parallel?: number },
): Promise<Summary> {
  const { assets, artifacts } = session.repository;
  const items = await collect(assets.list(prefix));
  if (items.length === 0) throw new CommandError('not_found', `No path starts with "${prefix}".`);
  for (const { path } of items) requireSafePath(path, prefix);
  await mkdir(folder, { recursive: true });

  return moveAll(session, { phase: 'receiving', items, parallel }, async (asset, onProgress) => {
    const name = asset.path.slice(prefix.length);
    const out = join(folder, name);
    await prepareFolders(folder, name);
    if (await isSameFile(session, out, asset)) return undefined;
    const start = artifacts.download.bind(artifacts, asset.artifactId);
    const plan = { target: { path: asset.path }, out, overwrite, start };
    return Number((await saveDownload(session, plan, onProgress)).size);
  });
}
