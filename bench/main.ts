// Runs the groups named as arguments, or all of them, and prints a Markdown table for each.
import { availableParallelism, cpus } from 'node:os';
import { filterRows, irregularRows, singleMessageRows } from './engine/rows.js';
import type { Row, Target } from './report.js';
import { benchCatalog } from './store/catalog.js';
import { benchLargeFiles } from './store/large-files.js';
import { inScratchFolder } from './programs.js';
import { benchSmallFiles } from './store/small-files.js';
import { benchStart } from './store/start.js';

const GROUPS: Record<string, () => Promise<Row[]>> = {
  filter: () => inScratchFolder(filterRows),
  irregular: () => inScratchFolder(irregularRows),
  messages: () => inScratchFolder(singleMessageRows),
  'large-files': () => benchLargeFiles(),
  'small-files': () => benchSmallFiles(),
  catalog: () => benchCatalog(),
  start: () => benchStart(),
};

function figure(value: number): string {
  return value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
}

function verdict(target: Target, { ours, peers }: Row): string {
  const measured = target.peer === undefined ? ours : ours / peers[target.peer]!;
  const isMet = 'atLeast' in target ? measured >= target.atLeast : measured <= target.atMost;
  const bound = 'atLeast' in target ? `≥ ${target.atLeast}` : `≤ ${target.atMost}`;
  return `${bound}${target.peer ? `× ${target.peer}` : ''}: ${isMet ? 'met' : '**missed**'}`;
}

function lineOf(row: Row): string {
  const peers = Object.entries(row.peers).map(
    ([name, theirs]) => `${name} ${figure(theirs)} (${figure(row.ours / theirs)}×)`,
  );
  const verdicts = row.targets.map((target) => verdict(target, row));
  return `| ${row.work} | ${figure(row.ours)} ${row.unit} | ${peers.join('; ')} | ${verdicts.join('; ')} |`;
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(GROUPS);
const unknown = names.find((name) => !Object.hasOwn(GROUPS, name));
if (unknown)
  throw new Error(`There is no group ${unknown}. The groups: ${Object.keys(GROUPS).join(', ')}.`);

console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`);
for (const name of names) {
  console.log(
    `\n${name}\n\n| Work | Arkline | Peers (our ratio) | Target |\n| --- | --- | --- | --- |`,
  );
  for (const row of await GROUPS[name]!()) console.log(lineOf(row));
}
