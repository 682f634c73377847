import { setMaxListeners } from 'node:events';
import { ConfigurationError, messageOf } from '../../base/errors.js';
import type { StoreAccess } from '../../engine/components/definition.js';
import { loadPipelineFile } from '../../engine/config/pipeline-file.js';
import { optimizeOnlyKernels } from '../../engine/batch/generate.js';
import { Pipeline, type StreamEnd } from '../../engine/pipeline.js';
import { explainStream } from '../../engine/streams/explain.js';
import { EXIT_FAILED } from '../program.js';
import { Reporter } from './reporter.js';

const EXIT_DEAD_LETTERS = 3;
const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

export interface RunOptions {
  data: string;
  explain?: boolean;
}

/** The store and the key that `arkline repo` would use. */
async function findStore(): Promise<StoreAccess> {
  const { Session } = await import('../repo/session.js');
  const session = await Session.open({}, process.env);
  return { baseUrl: session.server, token: (await session.token()).trim() };
}

function summaryOf(end: StreamEnd, seconds: number): string {
  const count = (number: number, noun: string): string =>
    `${number.toLocaleString('en-US')} ${noun}${number === 1 ? '' : 's'}`;
  const { received, written, deadLetters } = end.stream.counts;
  const { output, deadLetters: letters } = 'destinations' in end ? end.destinations : {};
  const parts = [
    `read ${count(received, 'message')}`,
    `wrote ${count(written, 'row')}${output ? ` to ${output}` : ''}`,
  ];
  if (deadLetters > 0)
    parts.push(`sent ${count(deadLetters, 'dead letter')} to ${letters ?? 'the error output'}`);
  return `${parts.join(', ')} in ${seconds.toFixed(2)} s`;
}

async function runStreams(pipeline: Pipeline, reporter: Reporter): Promise<number> {
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const stop = (): void => {
    // With the listeners gone, a second signal ends the process at once.
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
    stopping.abort();
  };
  for (const signal of STOP_SIGNALS) process.on(signal, stop);
  for (const { id, parts } of pipeline.streams) {
    if (parts.input.extent === 'bounded' || parts.chain.isRowWise) continue;
    reporter.log('info', id, 'the input is not bounded, so a query sees one batch at a time');
  }
  await reporter.showProgress(pipeline.streams);
  const started = performance.now();
  const ends = await pipeline.run(stopping.signal, (end) => {
    reporter.endProgress(end.stream);
    if ('error' in end) reporter.log('error', end.stream.id, messageOf(end.error));
    else reporter.log('info', end.stream.id, summaryOf(end, (performance.now() - started) / 1000));
  });
  stop();
  if (ends.some((end) => 'error' in end)) return EXIT_FAILED;
  return ends.some(({ stream }) => stream.counts.deadLetters > 0) ? EXIT_DEAD_LETTERS : 0;
}

async function explainStreams(pipeline: Pipeline): Promise<number> {
  for (const { id, parts } of pipeline.streams) {
    const lines = await explainStream(parts);
    process.stdout.write(`${id}\n${lines.map((line) => `  ${line}\n`).join('')}`);
  }
  return 0;
}

/** Returns the exit code. */
export async function runPipelineFile(path: string, options: RunOptions): Promise<number> {
  optimizeOnlyKernels();
  const file = await loadPipelineFile(path, process.env);
  if (file.config.streams.length === 0)
    throw new ConfigurationError(`${path}:1: there are no streams to run`);
  const reporter = new Reporter(file.config.logging);
  const pipeline = await Pipeline.open(file, {
    dataFolder: options.data,
    store: findStore,
    warn: (streamId, message) => reporter.log('warn', streamId, message),
  });
  try {
    return await (options.explain ? explainStreams(pipeline) : runStreams(pipeline, reporter));
  } finally {
    await pipeline.close();
  }
}
