import { Type } from '@sinclair/typebox';
import { batchOfTexts } from '../../batch/builders.js';
import { defineInput, type Source } from '../definition.js';
import { options } from '../options.js';

export const memoryInput = defineInput({
  name: 'memory',
  description: 'Gives the listed messages, one batch each, and ends.',
  schema: options({
    messages: Type.Optional(Type.Array(Type.String(), { description: 'The messages, as text.' })),
  }),
  example: { messages: ['{"value":1}', '{"value":2}'] },
  takesCodec: true,
  create: ({ messages = [] }) => ({
    gives: 'bytes',
    extent: 'finite',
    isRepeatable: true,
    async read(feed) {
      const source: Source = { source: 'memory', unit: 'record' };
      for (const message of messages) await feed.push(batchOfTexts([message]), source);
    },
  }),
});
