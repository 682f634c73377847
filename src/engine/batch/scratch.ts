import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

let folder: string | undefined;
let filesNamed = 0;

/** This thread's private folder for temporary files. It is removed when the thread ends. */
export function scratchFolder(): string {
  if (folder === undefined) {
    folder = mkdtempSync(join(tmpdir(), 'arkline-'));
    process.once('exit', removeScratchFolder);
  }
  return folder;
}

export function removeScratchFolder(): void {
  if (folder !== undefined) rmSync(folder, { recursive: true, force: true });
}

export function newScratchPath(extension: string): string {
  return join(scratchFolder(), `${filesNamed++}.${extension}`);
}
