/** Checks a pipeline against its frame and its components' schemas, in words for its author. */
import { type TObject, type TSchema, Type } from '@sinclair/typebox';
import { Errors, type ValueError, ValueErrorType } from '@sinclair/typebox/errors';
import { nearestName } from '../../base/nearest.js';
import { ABSENT_COMPONENTS, COMPONENTS } from '../components/catalogue.js';
import { type ComponentConfig, type ComponentKind, OptionError } from '../components/definition.js';
import { options, unsupported } from '../components/options.js';
import type { Path } from './document.js';
import { type PipelineConfig, PipelineSchema } from './schema.js';

function suggestion(name: string, known: readonly string[]): string {
  const near = nearestName(name, known);
  return near === undefined ? `It can be: ${known.join(', ')}` : `Did you mean "${near}"?`;
}

const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: 'text',
  integer: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map of keys',
};

function expectation(schema: TSchema): string {
  if (schema.expected) return schema.expected as string;
  if (schema.anyOf)
    return `one of ${(schema.anyOf as TSchema[]).map((choice) => choice.const).join(', ')}`;
  const limits = [
    schema.minimum === undefined ? '' : ` from ${schema.minimum}`,
    schema.minLength ? ' that is not empty' : '',
    schema.maxLength ? `, of at most ${schema.maxLength} characters` : '',
  ];
  return `${TYPE_NAMES[schema.type as string]}${limits.join('')}`;
}

function problemOf({ type, schema, value }: ValueError, key: string): string {
  if (type === ValueErrorType.ObjectRequiredProperty) return 'is missing';
  if (type === ValueErrorType.Never) return `is not supported: ${schema.description}`;
  if (type === ValueErrorType.ObjectAdditionalProperties) {
    const usable = Object.entries((schema as TObject).properties).filter(
      ([, option]) => !option.not,
    );
    return `unknown key "${key}". ${suggestion(
      key,
      usable.map(([name]) => name),
    )}`;
  }
  const needsQuotes = schema.type === 'string' && !schema.expected && typeof value !== 'string';
  const isQuoted =
    schema.type !== 'string' && typeof value === 'string' && /^(\d+|true|false)$/.test(value);
  return `must be ${expectation(schema)}${needsQuotes ? '; put it in quotes' : ''}${isQuoted ? ', without quotes' : ''}`;
}

function schemaProblems(schema: TSchema, value: unknown, base: Path): OptionError[] {
  const problems = new Map<string, OptionError>();
  for (const error of Errors(schema, value)) {
    const keys = error.path
      .split('/')
      .slice(1)
      .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
    const path = [...base, ...keys.map((key) => (/^\d+$/.test(key) ? Number(key) : key))];
    if (!problems.has(error.path))
      problems.set(error.path, new OptionError(path, problemOf(error, keys.at(-1) ?? '')));
  }
  // A misspelled key is also why another is missing, so it is named first.
  const isUnknownKey = ({ message }: OptionError): number =>
    Number(message.startsWith('unknown key'));
  return [...problems.values()].sort((a, b) => isUnknownKey(b) - isUnknownKey(a));
}

function componentProblems(
  kind: ComponentKind,
  config: ComponentConfig | undefined,
  path: Path,
): OptionError[] {
  if (typeof config?.type !== 'string') return [];
  const { type } = config;
  const component = COMPONENTS[kind].find(({ name }) => name === type);
  const names = COMPONENTS[kind].map(({ name }) => name);
  if (!component) {
    const message = ABSENT_COMPONENTS[kind].split(' ').includes(type)
      ? `Arkline has no ${kind} "${type}". It has: ${names.join(', ')}`
      : `unknown ${kind} "${type}". ${suggestion(type, names)}`;
    return [new OptionError([...path, 'type'], message)];
  }
  const codec = component.takesCodec
    ? Type.Object({ type: Type.String() })
    : unsupported(`${type} takes no codec`);
  const common = {
    type: Type.String(),
    name: Type.Optional(Type.String()),
    codec: Type.Optional(codec),
  };
  return [
    ...schemaProblems(options({ ...common, ...component.schema.properties }), config, path),
    ...(component.takesCodec ? componentProblems('codec', config.codec, [...path, 'codec']) : []),
  ];
}

/** Returns the problems, or else the configuration with each stream's id filled in. */
export function validatePipeline(value: unknown): PipelineConfig | OptionError[] {
  const problems = schemaProblems(PipelineSchema, value, []);
  const given = (value as Partial<PipelineConfig> | undefined)?.streams;
  const streams = (Array.isArray(given) ? given : []).map((stream, index) => ({
    ...stream,
    id: stream?.id ?? `stream-${index}`,
  }));
  for (const [index, stream] of streams.entries()) {
    const at = (...steps: Path): Path => ['streams', index, ...steps];
    const processors = Array.isArray(stream.pipeline?.processors) ? stream.pipeline.processors : [];
    problems.push(
      ...componentProblems('input', stream.input, at('input')),
      ...processors.flatMap((step, place) =>
        componentProblems('processor', step, at('pipeline', 'processors', place)),
      ),
      ...componentProblems('output', stream.output, at('output')),
      ...componentProblems('output', stream.error_output, at('error_output')),
    );
    const earlier = streams.slice(0, index);
    if (earlier.some(({ id }) => id === stream.id)) {
      problems.push(new OptionError(at('id'), `another stream has the id "${stream.id}"`));
    }
    if (stream.input?.type === 'stdin' && earlier.some(({ input }) => input?.type === 'stdin')) {
      problems.push(new OptionError(at('input'), 'only one stream can read stdin'));
    }
  }
  return problems.length > 0 ? problems : { ...(value as PipelineConfig), streams };
}
