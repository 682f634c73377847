import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { open, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { median } from '../report.js';

export interface Usage {
  cpuSeconds: number;
  wallSeconds: number;
  peakMegabytes: number;
}

/** Runs a program under GNU time, which counts every thread from start to exit. */
export async function measure(
  folder: string,
  command: string[],
  stdoutPath = '/dev/null',
): Promise<Usage> {
  const report = join(folder, 'usage.txt');
  const stdout = await open(stdoutPath, 'w');
  const child = spawn('/usr/bin/time', ['-f', '%U %S %e %M', '-o', report, ...command], {
    cwd: folder,
    stdio: ['ignore', stdout.fd, 'pipe'],
  });
  let stderr = '';
  child.stderr!.on('data', (text: Buffer) => (stderr += text.toString()));
  const [code] = await once(child, 'close');
  await stdout.close();
  if (code !== 0)
    throw new Error(`${command.join(' ')} ended with ${code}:\n${stderr.slice(-4000)}`);
  const [user, system, wall, kilobytes] = (await readFile(report, 'utf8')).split(' ').map(Number);
  return { cpuSeconds: user! + system!, wallSeconds: wall!, peakMegabytes: kilobytes! / 1000 };
}

export function medianUsage(runs: readonly Usage[]): Usage {
  return {
    cpuSeconds: median(runs.map((run) => run.cpuSeconds)),
    wallSeconds: median(runs.map((run) => run.wallSeconds)),
    peakMegabytes: median(runs.map((run) => run.peakMegabytes)),
  };
}

function areEqual(ours: Record<string, unknown>, theirs: Record<string, unknown>): boolean {
  return [...new Set([...Object.keys(ours), ...Object.keys(theirs)])].every((key) => {
    const [a, b] = [ours[key], theirs[key]];
    // A whole temperature is an integer to us, so its product is an exact decimal.
    return a === b || (typeof a === 'number' && typeof b === 'number' && Math.abs(a - b) < 1e-12);
  });
}

/** Throws unless both files hold the same rows, in the same order, and at least one. */
export async function checkSameRows(oursPath: string, theirsPath: string): Promise<void> {
  const linesOf = (path: string): AsyncIterator<string, undefined> =>
    createInterface({ input: createReadStream(path) })[Symbol.asyncIterator]();
  const [ours, theirs] = [linesOf(oursPath), linesOf(theirsPath)];
  for (let line = 1; ; line++) {
    const [{ value: a }, { value: b }] = [await ours.next(), await theirs.next()];
    if (a === undefined && b === undefined && line > 1) return;
    if (a !== undefined && b !== undefined && (a === b || areEqual(JSON.parse(a), JSON.parse(b))))
      continue;
    throw new Error(`Row ${line} of ${theirsPath} differs from ours:\n${b}\n${a}`);
  }
}
