/** Makes a stream's components from its checked configuration. Nothing is opened or read yet. */
import { join } from 'node:path';
import { COMPONENTS } from '../components/catalogue.js';
import {
  createComponent,
  type Input,
  type Output,
  type OutputContext,
  type Surroundings,
} from '../components/definition.js';
import type { StreamConfig } from '../config/schema.js';
import { AppendOutput } from '../files/append-output.js';
import { Chain, type ChainPlan, type Placed, withPlace } from './chain.js';

export interface StreamParts {
  input: Input;
  output: Output;
  errorOutput: Output;
  processors: readonly Placed[];
  /** The whole chain, and the plan for its leading stages that can run on several threads. */
  chain: Chain;
  parallel: ChainPlan;
}

export interface StreamSetting extends Surroundings, Pick<OutputContext, 'signal' | 'fail'> {
  /** Where the pipeline file has the stream. */
  path: readonly (string | number)[];
  deadLetterFolder: string;
}

async function codecSteps(
  { config, path }: Placed,
  side: 'decoder' | 'encoder',
): Promise<Placed[]> {
  if (!config.codec) return [];
  const codec = await createComponent(COMPONENTS.codec, config.codec, undefined);
  return [{ config: codec[side], path: [...path, 'codec'] }];
}

export async function assembleStream(
  config: StreamConfig,
  setting: StreamSetting,
): Promise<StreamParts> {
  const placed = (key: 'input' | 'output' | 'error_output'): Placed => ({
    config: config[key]!,
    path: [...setting.path, key],
  });
  const input = await withPlace(
    placed('input'),
    createComponent(COMPONENTS.input, config.input, setting),
  );
  const createOutput = (place: Placed, extent: Input['extent']): Promise<Output> =>
    withPlace(place, createComponent(COMPONENTS.output, place.config, { ...setting, extent }));
  const output = await createOutput(placed('output'), input.extent);
  const errorOutput = config.error_output
    ? await createOutput(placed('error_output'), input.extent)
    : new AppendOutput(join(setting.deadLetterFolder, `${config.id}.jsonl`), {
        mode: 0o600,
        isLazy: true,
      });

  const processors: Placed[] = [
    ...(await codecSteps(placed('input'), 'decoder')),
    ...(input.prelude ?? []).map((step) => ({
      config: step,
      path: [...setting.path, 'input', 'query'],
    })),
    ...config.pipeline.processors.map((step, index) => ({
      config: step,
      path: [...setting.path, 'pipeline', 'processors', index],
    })),
    ...(await codecSteps(placed('output'), 'encoder')),
  ];
  const seesWholeInput = input.extent === 'bounded';
  const plan: ChainPlan = {
    processors,
    incoming: input.gives,
    outgoing: output.takes,
    seesWholeInput,
  };
  const chain = await Chain.open(plan, setting.warn);

  // A stage that gathers the whole input must see every batch, so it and what follows stay on one thread.
  const firstGathering = seesWholeInput ? chain.stages.findIndex((stage) => stage.flush) : -1;
  const parallel =
    firstGathering < 0
      ? plan
      : { ...plan, processors: processors.slice(0, firstGathering), outgoing: undefined };
  return { input, output, errorOutput, processors, chain, parallel };
}
