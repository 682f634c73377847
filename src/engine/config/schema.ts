/** The frame of a pipeline file. Each component's own schema covers its options. */
import { type Static, Type } from '@sinclair/typebox';
import type { ComponentConfig } from '../components/definition.js';
import { oneOf, options, unsupported } from '../components/options.js';

const Component = Type.Unsafe<ComponentConfig>(Type.Object({ type: Type.String() }));

const StreamSchema = options({
  id: Type.Optional(
    Type.String({
      pattern: '^[A-Za-z0-9_-]{1,128}$',
      expected: 'up to 128 letters, digits, - and _',
    }),
  ),
  input: Component,
  pipeline: options({
    thread_num: Type.Optional(Type.Integer({ minimum: 1 })),
    processors: Type.Array(Component),
  }),
  output: Component,
  error_output: Type.Optional(Component),
  buffer: Type.Optional(
    unsupported('Arkline has no buffers yet; on a file, a query already sees the whole input'),
  ),
  temporary: Type.Optional(Type.Array(unsupported('Arkline has no temporary tables yet'))),
  durability: Type.Optional(unsupported('Arkline has no write-ahead log yet')),
  state: Type.Optional(unsupported('Arkline has no buffers yet')),
});

export const PipelineSchema = options({
  streams: Type.Optional(Type.Array(StreamSchema)),
  jobs: Type.Optional(Type.Array(unsupported('Arkline has no jobs yet'))),
  logging: Type.Optional(
    options({
      level: Type.Optional(
        oneOf(['trace', 'debug', 'info', 'warn', 'error'], 'The least that is logged.'),
      ),
      format: Type.Optional(oneOf(['plain', 'json'], 'Lines for a person, or for a program.')),
      file_path: Type.Optional(Type.String({ minLength: 1 })),
    }),
  ),
  // These set up a node's listener, which `arkline run` does not have.
  health_check: Type.Optional(Type.Object({})),
  control_api: Type.Optional(Type.Object({})),
});

export type StreamConfig = Static<typeof StreamSchema> & { id: string };
export type PipelineConfig = Omit<Static<typeof PipelineSchema>, 'streams'> & {
  streams: StreamConfig[];
};
