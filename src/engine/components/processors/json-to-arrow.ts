import { Type } from '@sinclair/typebox';
import { type Batch, type Sink, VALUE_COLUMN } from '../../batch/batch.js';
import type { Stage, StageContext } from '../../batch/stage.js';
import { ColumnExtractor, RowCopier } from '../../codecs/json/convert.js';
import { quoteName } from '../../sql/quote.js';
import { defineProcessor, OptionError } from '../definition.js';
import { options } from '../options.js';
import { openQueryStage } from './sql.js';

export const DeclaredSchema = Type.Optional(
  Type.Record(
    Type.String(),
    Type.String({
      pattern: '^[A-Za-z][\\w ,()[\\]]*$',
      expected: 'a SQL type, such as DOUBLE or TIMESTAMP',
    }),
    {
      description:
        'SQL types by field. Each is cast, and a record that cannot be is a dead letter. Other fields are kept.',
    },
  ),
);

async function castingStage(schema: Record<string, string>, context: StageContext): Promise<Stage> {
  const casts = Object.entries(schema).map(
    ([name, type]) => `CAST(${quoteName(name)} AS ${type}) AS ${quoteName(name)}`,
  );
  try {
    return await openQueryStage(
      { query: `SELECT ${[...casts, '*'].join(', ')} FROM flow` },
      context,
    );
  } catch (error) {
    throw error instanceof OptionError ? new OptionError(['schema'], error.message) : error;
  }
}

export const jsonToArrowProcessor = defineProcessor({
  name: 'json_to_arrow',
  description: 'Reads each message as JSON objects, one row each. Rows pass through unchanged.',
  schema: options({
    value_field: Type.Optional(
      Type.String({ default: VALUE_COLUMN, description: 'The column that holds the JSON text.' }),
    ),
    fields_to_include: Type.Optional(
      Type.Array(Type.String(), { description: 'Keep only these fields.' }),
    ),
    schema: DeclaredSchema,
  }),
  example: { schema: { at: 'TIMESTAMP', price: 'DECIMAL(12,2)' } },
  async create({ value_field = VALUE_COLUMN, fields_to_include, schema }, context) {
    if (context.incoming === 'bytes' && value_field !== VALUE_COLUMN) {
      throw new OptionError(['value_field'], `the messages have only the column ${VALUE_COLUMN}`);
    }
    const extractor = new ColumnExtractor(value_field, value_field === VALUE_COLUMN);
    const copier = fields_to_include && new RowCopier(fields_to_include);
    const caster = schema && (await castingStage(schema, context));

    // The records are not decoded here: whatever reads them next does, for the fields that it needs.
    const asJson = (batch: Batch, sink: Sink): Batch => {
      const isInColumn = value_field !== VALUE_COLUMN || batch.payload === 'column';
      if (!isInColumn && batch.format !== 'bytes') return batch;
      const messages = isInColumn ? extractor.extract(batch, sink) : batch;
      return Object.assign(messages, { format: 'json' });
    };
    return {
      ...caster,
      process(batch, sink) {
        const records = asJson(batch, sink);
        const rows = copier ? copier.copy(records, sink) : records;
        return caster ? caster.process(rows, sink) : sink.emit(rows);
      },
    };
  },
});
