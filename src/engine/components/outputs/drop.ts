import { defineOutput } from '../definition.js';
import { options } from '../options.js';

export const dropOutput = defineOutput({
  name: 'drop',
  description: 'Discards everything.',
  schema: options({}),
  example: {},
  takesCodec: true,
  create: () => ({ takes: 'payloads', write: () => Promise.resolve() }),
});
