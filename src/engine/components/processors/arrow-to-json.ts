import { Type } from '@sinclair/typebox';
import { RowCopier } from '../../codecs/json/convert.js';
import { withNullForNonFinite } from '../../codecs/json/non-finite.js';
import { defineProcessor } from '../definition.js';
import { options } from '../options.js';

export const OmitNulls = Type.Optional(
  Type.Boolean({ default: false, description: 'Leave out members that are NULL.' }),
);

export const arrowToJsonProcessor = defineProcessor({
  name: 'arrow_to_json',
  description:
    'Makes each row a JSON message. Outputs do that anyway, so it is needed only for its options.',
  schema: options({
    fields_to_include: Type.Optional(
      Type.Array(Type.String(), { description: 'Write only these columns.' }),
    ),
    omit_nulls: OmitNulls,
    value_field: Type.Optional(Type.String({ description: 'Has no effect.' })),
  }),
  example: { fields_to_include: ['sensor', 'value'] },
  create({ fields_to_include, omit_nulls }) {
    const copier = new RowCopier(fields_to_include, omit_nulls);
    return {
      async process(batch, sink) {
        if (batch.format === 'bytes') return sink.emit(batch);
        const finite = omit_nulls ? withNullForNonFinite(batch) : batch;
        return sink.emit({ ...copier.copy(finite, sink), payload: 'row' });
      },
    };
  },
});
