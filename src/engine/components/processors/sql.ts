import { type Static, Type } from '@sinclair/typebox';
import { type Batch, divert, type Sink, VALUE_COLUMN } from '../../batch/batch.js';
import type { Stage, StageContext } from '../../batch/stage.js';
import { wrapMessages } from '../../codecs/json/convert.js';
import { withNullForNonFinite } from '../../codecs/json/non-finite.js';
import type { Query } from '../../sql/query.js';
import { defineProcessor, OptionError } from '../definition.js';
import { options, unsupported } from '../options.js';

const schema = options({
  query: Type.String({
    minLength: 1,
    maxLength: 256 * 1024,
    description: "One SELECT, in DuckDB's dialect.",
  }),
  table_name: Type.Optional(
    Type.String({
      default: 'flow',
      minLength: 1,
      description: 'The name of the rows in the query.',
    }),
  ),
  integer_division: Type.Optional(
    Type.Boolean({
      default: false,
      description: 'Make `/` truncate between integers, as `//` does.',
    }),
  ),
  temporary_list: Type.Optional(
    Type.Array(unsupported('Arkline has no temporary tables yet'), {
      description: 'Must be empty.',
    }),
  ),
});

async function openQuery(config: Static<typeof schema>): Promise<Query> {
  const { Query, QueryError } = await import('../../sql/query.js');
  const {
    query,
    table_name: tableName = 'flow',
    integer_division: integerDivision = false,
  } = config;
  try {
    return await Query.open({ query, tableName, integerDivision });
  } catch (error) {
    throw error instanceof QueryError
      ? new OptionError(['query'], error.message, error.offset)
      : error;
  }
}

function stageOf(query: Query, context: StageContext): Stage {
  const stage = query.createStage(context);
  const readsPayload = query.fieldNames.includes(VALUE_COLUMN);
  let carriesPayload = query.parsed.text.includes(VALUE_COLUMN);
  const marking = (sink: Sink): Sink =>
    carriesPayload ? divert(sink, (rows) => sink.emit({ ...rows, payload: 'column' })) : sink;

  const process = async (batch: Batch, sink: Sink): Promise<void> => {
    const isMessages = batch.format === 'bytes' || (readsPayload && batch.payload === 'row');
    carriesPayload ||= isMessages || batch.payload === 'column';
    const parts = isMessages ? wrapMessages(withNullForNonFinite(batch), sink) : [batch];
    for (const part of parts) await stage.process(part, marking(sink));
  };
  return {
    process,
    flush: stage.flush && ((sink) => stage.flush!(marking(sink))),
    isWatching: () => stage.isWatching?.() ?? false,
    prefersLargeBatches: () => stage.prefersLargeBatches?.() ?? false,
    explain: (sample) => query.explain(sample, context.seesWholeInput),
    async close() {
      await stage.close?.();
      await query.close();
    },
  };
}

export async function openQueryStage(
  config: Static<typeof schema>,
  context: StageContext,
): Promise<Stage> {
  return stageOf(await openQuery(config), context);
}

export const sqlProcessor = defineProcessor({
  name: 'sql',
  description: 'Runs a query over the rows.',
  schema,
  example: { query: 'SELECT sensor, value * 1.8 + 32 AS fahrenheit FROM flow WHERE value > 0' },
  async create(config, context) {
    const query = await openQuery(config);
    const field = query.fieldNames.find(
      (name) => name !== VALUE_COLUMN && !name.startsWith('__meta_'),
    );
    if (context.incoming === 'rows' || field === undefined) return stageOf(query, context);
    await query.close();
    throw new OptionError(
      ['query'],
      `the query names "${field}", but the messages are still bytes with only the column ` +
        `${VALUE_COLUMN}. Put a json_to_arrow processor before it`,
    );
  },
});
