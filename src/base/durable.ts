import { randomUUID } from 'node:crypto';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';

/** A new, renamed or removed name survives a power cut only once its folder is synced. */
export async function syncDirectory(path: string): Promise<void> {
  const directory = await open(path, 'r');
  try {
    await directory.sync();
  } finally {
    await directory.close();
  }
}

/** Creates a folder and its missing parents, durably. */
export async function ensureDirectory(path: string, mode?: number): Promise<void> {
  const target = resolve(path);
  const firstCreated = await mkdir(target, { recursive: true, mode });
  if (firstCreated === undefined) return;
  for (let folder = target; folder !== dirname(firstCreated); folder = dirname(folder)) {
    await syncDirectory(dirname(folder));
  }
}

/** An unused hidden name beside `path`: on the same file system, so a rename is atomic. */
export function temporaryPathBeside(path: string): string {
  return join(dirname(path), `.${basename(path).slice(0, 64)}.${randomUUID()}.tmp`);
}

/** Gives a file whose bytes are already synced its final name, durably. */
export async function renameDurably(from: string, to: string): Promise<void> {
  await rename(from, to);
  await syncDirectory(dirname(to));
}

/** After a crash, `path` holds either its old content or all of `data`. */
export async function writeFileDurably(
  path: string,
  data: string | Uint8Array,
  mode?: number,
): Promise<void> {
  const temporary = temporaryPathBeside(path);
  const file = await open(temporary, 'wx', mode);
  try {
    await file.writeFile(data);
    await file.datasync();
    await renameDurably(temporary, path);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  } finally {
    await file.close();
  }
}
