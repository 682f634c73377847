import { Type } from '@sinclair/typebox';
import { defineCodec } from '../definition.js';
import { oneOf, options } from '../options.js';
import { OmitNulls } from '../processors/arrow-to-json.js';
import { DeclaredSchema } from '../processors/json-to-arrow.js';

export const jsonCodec = defineCodec({
  name: 'json',
  description: 'Reads each message as JSON objects, or writes each row as one.',
  schema: options({
    schema: DeclaredSchema,
    omit_nulls: OmitNulls,
    on_error: Type.Optional(
      oneOf(['fail', 'skip'], 'Has no effect: a bad message is always a dead letter.'),
    ),
  }),
  example: { omit_nulls: true },
  create: ({ schema, omit_nulls }) => ({
    decoder: { type: 'json_to_arrow', schema },
    encoder: { type: 'arrow_to_json', omit_nulls },
  }),
});
