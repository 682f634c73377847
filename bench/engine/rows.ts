/** The engine beside its peers, per CPU second of the whole process. */
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ARKLINE } from '../programs.js';
import type { Row } from '../report.js';
import { sampleEvent, type Shape, writeEvents } from './events.js';
import { prepareFlink } from './flink.js';
import { checkSameRows, measure, medianUsage, type Usage } from './measure.js';
import { queryFor } from './workload.js';

const RUNS = 3;
const UNIT = 'M events/CPU s';
const RUN = [process.execPath, ARKLINE, 'run'];

function peer(name: string, ...args: string[]): string[] {
  return [process.execPath, fileURLToPath(new URL(`./peers/${name}.js`, import.meta.url)), ...args];
}

async function writePipeline(
  folder: string,
  input: object,
  shape: Shape,
  output: object,
): Promise<string> {
  const processors = [{ type: 'json_to_arrow' }, { type: 'sql', query: queryFor(shape) }];
  const path = join(folder, 'pipeline.json');
  await writeFile(path, JSON.stringify({ streams: [{ input, pipeline: { processors }, output }] }));
  return path;
}

/** The programs take turns, so that a change in the machine's state falls on all alike. */
async function inTurns<Name extends string>(
  programs: Record<Name, () => Promise<Usage>>,
): Promise<Record<Name, Usage>> {
  const entries = Object.entries<() => Promise<Usage>>(programs).map(([name, run]) => ({
    name,
    run,
    usages: [] as Usage[],
  }));
  for (let round = 0; round < RUNS; round++) {
    for (const { run, usages } of entries) usages.push(await run());
  }
  return Object.fromEntries(
    entries.map(({ name, usages }) => [name, medianUsage(usages)]),
  ) as Record<Name, Usage>;
}

const rate = (events: number, { cpuSeconds }: Usage): number => events / cpuSeconds / 1e6;

interface FileRun {
  events: number;
  ours: Usage;
  peers: Record<string, number>;
}

async function runOnFile(folder: string, shape: Shape, bytes: number): Promise<FileRun> {
  const file = (name: string): string => join(folder, `${name}.jsonl`);
  const events = await writeEvents(file('events'), shape, bytes);
  const input = { type: 'file', path: file('events') };
  const pipeline = await writePipeline(folder, input, shape, { type: 'file', path: file('ours') });
  // Each starts without an earlier output, whose removal would cost it time.
  const writing = (name: string, command: string[]) => async (): Promise<Usage> => {
    await rm(file(name), { force: true });
    return measure(folder, command);
  };
  const { ours, duckdb, loop } = await inTurns({
    ours: writing('ours', [...RUN, pipeline]),
    duckdb: writing('duckdb', peer('duckdb', file('events'), file('duckdb'), shape)),
    loop: writing('loop', peer('json-parse', file('events'), file('loop'), shape)),
  });
  for (const name of ['duckdb', 'loop']) await checkSameRows(file('ours'), file(name));
  return {
    events,
    ours,
    peers: { DuckDB: rate(events, duckdb), 'JSON.parse': rate(events, loop) },
  };
}

/** Over the input and output that `runOnFile` left. A run on a few events gives its start-up back. */
async function flinkRate(folder: string, events: number): Promise<number> {
  const flink = await prepareFlink(folder);
  const tiny = join(folder, 'tiny.jsonl');
  await writeFile(tiny, `${sampleEvent()}\n`);
  let output = '';
  const { start, full } = await inTurns({
    start: async () => (await flink.run(tiny)).usage,
    async full() {
      const run = await flink.run(join(folder, 'events.jsonl'));
      output = run.output;
      return run.usage;
    },
  });
  await checkSameRows(join(folder, 'ours.jsonl'), output);
  return events / (full.cpuSeconds - start.cpuSeconds) / 1e6;
}

export async function filterRows(folder: string): Promise<Row[]> {
  const small = await runOnFile(folder, 'plain', 5e8);
  const { events, ours, peers } = await runOnFile(folder, 'plain', 2e9);
  const memory = (size: string, { peakMegabytes }: Usage): Row => ({
    work: `Filter and project ${size}: peak memory`,
    unit: 'MB',
    ours: peakMegabytes,
    peers: {},
    targets: [],
  });
  return [
    {
      work: 'Filter and project 2 GB of JSON lines',
      unit: UNIT,
      ours: rate(events, ours),
      peers: { ...peers, Flink: await flinkRate(folder, events) },
      targets: [
        { atLeast: 3, peer: 'DuckDB' },
        { atLeast: 15, peer: 'Flink' },
      ],
    },
    memory('0.5 GB', small.ours),
    memory('2 GB', ours),
  ];
}

export async function irregularRows(folder: string): Promise<Row[]> {
  const rows: Row[] = [];
  for (const shape of ['nested', 'escaped', 'optional', 'reordered'] as const) {
    const { events, ours, peers } = await runOnFile(folder, shape, 2e9);
    const targets = [
      { atLeast: 1.5, peer: 'DuckDB' },
      { atLeast: 1, peer: 'JSON.parse' },
    ];
    rows.push({
      work: `The same, ${shape} fields`,
      unit: UNIT,
      ours: rate(events, ours),
      peers,
      targets,
    });
  }
  return rows;
}

export async function singleMessageRows(folder: string): Promise<Row[]> {
  const [ourCount, peerCount] = [10_000_000, 10_000];
  const file = (name: string): string => join(folder, `${name}.jsonl`);
  const runOurs = async (count: number): Promise<Usage> => {
    const input = {
      type: 'generate',
      context: sampleEvent(),
      interval: '1ns',
      batch_size: 1,
      count,
    };
    const pipeline = await writePipeline(folder, input, 'plain', { type: 'stdout' });
    return measure(folder, [...RUN, pipeline], file('ours'));
  };
  const { ours, duckdb } = await inTurns({
    ours: () => runOurs(ourCount),
    duckdb: () =>
      measure(folder, peer('duckdb-each', sampleEvent(), String(peerCount)), file('duckdb')),
  });
  await runOurs(peerCount);
  await checkSameRows(file('ours'), file('duckdb'));
  const peers = { DuckDB: rate(peerCount, duckdb) };
  return [
    {
      work: 'One message per batch',
      unit: UNIT,
      ours: rate(ourCount, ours),
      peers,
      targets: [{ atLeast: 0.5 }],
    },
  ];
}
