/** The streams of one pipeline file, built, run and closed together. */
import { createHash } from 'node:crypto';
import { join, resolve } from 'node:path';
import { OptionError, type Surroundings } from './components/definition.js';
import type { PipelineFile } from './config/pipeline-file.js';
import { closeInstances } from './sql/duckdb/instances.js';
import { type Destinations, Stream } from './streams/stream.js';
import { WorkerPool } from './streams/worker-pool.js';

export interface PipelineSetting {
  dataFolder: string;
  store: Surroundings['store'];
  warn: (streamId: string, message: string) => void;
}

export type StreamEnd = { stream: Stream } & ({ destinations: Destinations } | { error: unknown });

export class Pipeline {
  readonly streams: Stream[] = [];
  private readonly pool = new WorkerPool();

  private constructor() {}

  /** Throws a `ConfigurationError` if any stream cannot be built. Nothing is read or written. */
  static async open(
    file: PipelineFile,
    { dataFolder, store, warn }: PipelineSetting,
  ): Promise<Pipeline> {
    const pipeline = new Pipeline();
    // Two files may both have a `stream-0`, and must not share what it has read.
    const fileId = createHash('sha256').update(resolve(file.path)).digest('hex').slice(0, 16);
    try {
      for (const [index, config] of file.config.streams.entries()) {
        const setting = {
          path: ['streams', index],
          stateFolder: join(dataFolder, 'streams', `${config.id}-${fileId}`),
          deadLetterFolder: join(dataFolder, 'dead-letters'),
          store,
          warn: (message: string): void => warn(config.id, message),
        };
        pipeline.streams.push(await Stream.create(config, setting, pipeline.pool));
      }
      return pipeline;
    } catch (error) {
      await pipeline.close();
      throw error instanceof OptionError ? file.locate(error) : error;
    }
  }

  /** Runs every stream to its end. One that fails does not stop the others. */
  async run(stop: AbortSignal, onEnd: (end: StreamEnd) => void): Promise<StreamEnd[]> {
    const runOne = async (stream: Stream): Promise<StreamEnd> => {
      const end = await stream.run(stop).then(
        (destinations): StreamEnd => ({ stream, destinations }),
        (error: unknown): StreamEnd => ({ stream, error }),
      );
      await stream.close();
      onEnd(end);
      return end;
    };
    return Promise.all(this.streams.splice(0).map(runOne));
  }

  async close(): Promise<void> {
    for (const stream of this.streams.splice(0)) await stream.close();
    await this.pool.close();
    await closeInstances();
  }
}
