import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const ARKLINE = join(ROOT, 'dist/bin/arkline.js');

/** A folder that is removed when the current test ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'arkline-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export interface StartOptions {
  cwd?: string;
  env?: Record<string, string>;
  /** Written to standard input, which is then closed. `null` leaves it open. */
  stdin?: string | Uint8Array | null;
}

/** Starts a program. `done` resolves with its exit code and all that it printed. */
export function start(command: string, args: string[], options: StartOptions = {}) {
  const child = spawn(command, args, { cwd: options.cwd, env: { ...process.env, ...options.env } });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  // A program may exit without reading its input.
  child.stdin.on('error', () => {});
  if (options.stdin !== null) child.stdin.end(options.stdin);
  const done = new Promise<{ code: number | null; stdout: string; stderr: string }>(
    (resolve, reject) => {
      child.on('error', reject);
      child.on('close', (code) => resolve({ code, ...output }));
    },
  );
  return { child, output, done };
}

export function startArkline(args: string[], options?: StartOptions) {
  return start(process.execPath, [ARKLINE, ...args], options);
}

/** Runs the built command line to its end. */
export function arkline(args: string[], options?: StartOptions) {
  return startArkline(args, options).done;
}
