import { match } from 'node:assert';
import { medianOf } from '../report.js';
import type { Row } from '../report.js';
import { cli } from './clients.js';
import { ARKLINE, run, secondsOf } from '../programs.js';
import { arkline, withServer } from './servers.js';

const RUNS = 7;

function row(work: string, seconds: number, atMost: number): Row {
  return { work, unit: 's', ours: seconds, peers: {}, targets: [{ atMost }] };
}

function timeCommand(command: () => Promise<string>, expected: RegExp): Promise<number> {
  return medianOf(() => secondsOf(async () => match(await command(), expected)), RUNS);
}

function timeFirstStart(): Promise<number> {
  const startedAt = performance.now();
  return withServer(arkline, async () => (performance.now() - startedAt) / 1000);
}

/** How long `up` takes to be ready, and whole commands to end. */
export async function benchStart(): Promise<Row[]> {
  const help = (): Promise<string> => run(process.execPath, [ARKLINE, '--help']);
  return [
    row('`arkline up` ready, on an empty folder', await medianOf(timeFirstStart, RUNS), 1.5),
    row('`arkline --help`', await timeCommand(help, /Usage/), 0.2),
    ...(await withServer(arkline, async (server) => [
      row('`arkline repo --help`', await timeCommand(() => cli(server, ['--help']), /Usage/), 0.2),
      row('`arkline repo ls`', await timeCommand(() => cli(server, ['ls']), /"items"/), 0.2),
    ])),
  ];
}
