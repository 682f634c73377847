// Runs the programs that are measured, and gives them a place to work.
import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

/** This file runs from build/bench. */
export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const ARKLINE = join(ROOT, 'dist/bin/arkline.js');

/** Returns what the program printed, and throws if it failed. */
export async function run(program: string, args: string[], env: object = {}): Promise<string> {
  return (await promisify(execFile)(program, args, { env: { ...process.env, ...env } })).stdout;
}

export async function secondsOf(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return (performance.now() - startedAt) / 1000;
}

export async function inScratchFolder<Result>(
  work: (folder: string) => Promise<Result>,
): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'arkline-bench-'));
  return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
}
