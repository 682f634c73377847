/** A stream's processors, one after the other. The main thread and each worker run their own. */
import {
  type Batch,
  CollectingSink,
  countMessages,
  divert,
  type Rejection,
  type Sink,
  VALUE_COLUMN,
} from '../batch/batch.js';
import { releaseBuffer } from '../batch/pool.js';
import type { Stage, StageContext } from '../batch/stage.js';
import { ColumnExtractor, RowCopier } from '../codecs/json/convert.js';
import { withNullForNonFinite } from '../codecs/json/non-finite.js';
import {
  type ComponentConfig,
  createComponent,
  type Input,
  OptionError,
  type Output,
} from '../components/definition.js';
import { PROCESSORS } from '../components/processors/index.js';

/** A component, and where the pipeline file has it. */
export interface Placed {
  config: ComponentConfig;
  path: readonly (string | number)[];
}

/** All that a thread needs to build a chain. It is plain data. */
export interface ChainPlan {
  processors: readonly Placed[];
  incoming: Input['gives'];
  /** Absent for a chain that stops short of the output. */
  outgoing?: Output['takes'];
  seesWholeInput: boolean;
}

export interface Outcome {
  batches: Batch[];
  rejections: Rejection[];
  /** The number of messages in the batch that went in. */
  count: number;
}

/** Adds the component's place to the path of its refusal. */
export async function withPlace<Made>({ path }: Placed, making: Promise<Made>): Promise<Made> {
  try {
    return await making;
  } catch (error) {
    if (!(error instanceof OptionError)) throw error;
    throw new OptionError([...path, ...error.path], error.message, error.offset);
  }
}

/** Gives an output what it takes: checked JSON, or the payload that a query left in a column. */
function finishingStage(outgoing: Output['takes']): Stage {
  const copier = new RowCopier();
  const extractor = new ColumnExtractor(VALUE_COLUMN, true);
  return {
    process(batch, sink) {
      if (outgoing === 'rows' || batch.format === 'bytes') return sink.emit(batch);
      const rows = withNullForNonFinite(copier.copy(batch, sink));
      return sink.emit(batch.payload === 'column' ? extractor.extract(rows, sink) : rows);
    },
  };
}

export class Chain {
  constructor(
    readonly stages: readonly Stage[],
    private readonly flushesEachBatch: boolean,
  ) {}

  static async open(plan: ChainPlan, warn: StageContext['warn']): Promise<Chain> {
    const { seesWholeInput, outgoing } = plan;
    const stages: Stage[] = [];
    let { incoming } = plan;
    try {
      for (const placed of plan.processors) {
        const context = { incoming, seesWholeInput, warn };
        stages.push(await withPlace(placed, createComponent(PROCESSORS, placed.config, context)));
        if (placed.config.type === 'json_to_arrow' || placed.config.type === 'sql')
          incoming = 'rows';
      }
    } catch (error) {
      await new Chain(stages, false).close();
      throw error;
    }
    if (outgoing) stages.push(finishingStage(outgoing));
    return new Chain(stages, !seesWholeInput);
  }

  /** The first `count` stages, and the rest. */
  splitAt(count: number): [Chain, Chain] {
    const { stages, flushesEachBatch } = this;
    return [
      new Chain(stages.slice(0, count), flushesEachBatch),
      new Chain(stages.slice(count), flushesEachBatch),
    ];
  }

  /** Whether each row's result is its own, so that batches may be joined or split at will. */
  get isRowWise(): boolean {
    return this.stages.every((stage) => !stage.flush);
  }

  get prefersLargeBatches(): boolean {
    return this.stages.some((stage) => stage.prefersLargeBatches?.());
  }

  get isWatching(): boolean {
    return this.stages.some((stage) => stage.isWatching?.());
  }

  /** Unless it `isGivenUp`, the batch stays the caller's, though a result may share its bytes. */
  async process(batch: Batch, sink: Sink, isGivenUp = false): Promise<void> {
    await this.enter(0, batch, sink, isGivenUp);
    if (this.flushesEachBatch) await this.flush(sink);
  }

  async collect(batch: Batch): Promise<Outcome> {
    const sink = new CollectingSink();
    await this.process(batch, sink);
    return { batches: sink.batches, rejections: sink.rejections, count: countMessages(batch) };
  }

  async flush(sink: Sink): Promise<void> {
    for (const [index, stage] of this.stages.entries()) {
      await stage.flush?.(divert(sink, (result) => this.enter(index + 1, result, sink, true)));
    }
  }

  private async enter(index: number, batch: Batch, sink: Sink, isOurs: boolean): Promise<void> {
    const stage = this.stages[index];
    if (!stage) return sink.emit(batch);
    let isPassedOn = false;
    const emit = (result: Batch): Promise<void> => {
      const isSame = result.bytes === batch.bytes;
      isPassedOn ||= isSame;
      return this.enter(index + 1, result, sink, isOurs || !isSame);
    };
    await stage.process(batch, divert(sink, emit));
    if (isOurs && !isPassedOn) releaseBuffer(batch.bytes);
  }

  async close(): Promise<void> {
    for (const stage of this.stages) await stage.close?.();
  }
}
