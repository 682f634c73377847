/** `--explain`: how each query of a stream runs, judged on the first batch of its input. */
import { type Batch, CollectingSink } from '../batch/batch.js';
import type { Feed, Input } from '../components/definition.js';
import type { StreamParts } from './assemble.js';

const PATIENCE_MS = 5000;

/** Only an input that loses nothing by it is read. One that cannot be read gives no sample. */
async function firstBatch(input: Input): Promise<Batch | undefined> {
  if (input.extent !== 'bounded' && !input.isRepeatable) return undefined;
  const enough = new AbortController();
  let first: Batch | undefined;
  const ignore = (): Promise<void> => Promise.resolve();
  const feed: Feed = {
    push(batch) {
      first = batch;
      enough.abort();
      return Promise.reject(enough.signal.reason as Error);
    },
    reject: ignore,
    whenDelivered: ignore,
    progress: () => {},
  };
  await input
    .read(feed, AbortSignal.any([enough.signal, AbortSignal.timeout(PATIENCE_MS)]))
    .catch(() => {});
  return first;
}

export async function explainStream({ input, processors, chain }: StreamParts): Promise<string[]> {
  let sample = await firstBatch(input);
  const lines: string[] = [];
  for (const [index, { config }] of processors.entries()) {
    const stage = chain.stages[index]!;
    const details = await stage.explain?.(sample);
    if (details) {
      const query = typeof config.query === 'string' ? config.query : 'the declared schema';
      lines.push(
        `${config.type}: ${query.trim().replace(/\s+/g, ' ')}`,
        ...details.map((line) => `  ${line}`),
      );
      if (!sample)
        lines.push(
          '  note: there is no sample of its input, so the types of its fields are guessed',
        );
    }
    const sink = new CollectingSink();
    if (sample && !stage.flush) await stage.process(sample, sink);
    sample = sink.batches.findLast(({ bytes }) => bytes.length > 0);
  }
  return lines.length > 0 ? lines : ['no queries'];
}
