import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { ROOT, start } from './cli.js';
import { parseLines } from './pipelines.js';
import { eventually } from './store.js';

/** Starts `up --example`, fetches what it says to fetch, and checks that against the sample. */
export async function expectExampleToWork([program, ...args]: string[], cwd: string) {
  const { child, output, done } = start(program!, [...args, 'up', '--example', '--port', '0'], {
    cwd,
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  await eventually(() => expect(output.stdout, output.stderr).toContain('.jsonl'));
  const [, keyFile, url] = /\$\(cat (\S+)\)"\s+\\\s+(\S+)/.exec(output.stdout)!;
  const response = await fetch(url!, {
    headers: { authorization: `Bearer ${readFileSync(keyFile!, 'utf8').trim()}` },
  });
  const report = parseLines(await response.text());

  const flights = JSON.parse(readFileSync(join(ROOT, 'examples/data/flights.json'), 'utf8'));
  const delays = flights.filter(({ origin }) => origin === 'ORD').map(({ delay }) => delay);
  expect(report).toHaveLength(new Set(flights.map(({ origin }) => origin)).size);
  expect(report[0]).toEqual({
    origin: 'ORD',
    flights: delays.length,
    mean_delay_minutes: Number(
      (delays.reduce((sum, delay) => sum + delay) / delays.length).toFixed(1),
    ),
    worst_delay_minutes: Math.max(...delays),
    late_flights: delays.filter((delay) => delay > 15).length,
  });
  child.kill('SIGTERM');
  expect((await done).code).toBe(0);
}
