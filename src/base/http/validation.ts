import type { TObject, TSchema } from '@sinclair/typebox';
import { Ajv } from 'ajv';
import type { ErrorObject, ValidateFunction } from 'ajv';
import { fullFormats } from 'ajv-formats/dist/formats.js';
import { RequestFault } from './faults.js';
import type { FieldProblem } from './faults.js';

const ajv = new Ajv({
  allErrors: true,
  useDefaults: true,
  // Compiling the meta-schema would hold up the first request.
  validateSchema: false,
  formats: { 'date-time': fullFormats['date-time'] },
});

const PROBLEM_OF_KEYWORD: Record<string, FieldProblem['problem']> = {
  required: 'required',
  additionalProperties: 'unknown_field',
  type: 'type',
  pattern: 'format',
  format: 'format',
  minLength: 'length',
  maxLength: 'length',
  minItems: 'length',
  maxItems: 'length',
  maxProperties: 'length',
  minimum: 'range',
  maximum: 'range',
};

function problemsOf(errors: ErrorObject[]): FieldProblem[] {
  const problems = new Map<string, FieldProblem['problem']>();
  for (const { keyword, instancePath, params, propertyName } of errors) {
    const key: string | undefined =
      params.missingProperty ?? params.additionalProperty ?? params.propertyName ?? propertyName;
    const step = key === undefined ? '' : `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;
    const field = instancePath + step;
    if (!problems.has(field)) problems.set(field, PROBLEM_OF_KEYWORD[keyword] ?? 'invalid');
  }
  return [...problems].map(([field, problem]) => ({ field, problem }));
}

/** Compiled on first use: compiling every operation's schemas would slow the start. */
function lazily(schema: TSchema): (value: unknown) => FieldProblem[] | undefined {
  let validate: ValidateFunction | undefined;
  return (value) => {
    validate ??= ajv.compile(schema);
    return validate(value) ? undefined : problemsOf(validate.errors!);
  };
}

/** Checks a JSON body and fills in its defaults. */
export function bodyChecker(schema: TSchema): (body: unknown) => unknown {
  const check = lazily(schema);
  return (body) => {
    const problems = check(body);
    if (problems) throw new RequestFault('invalid_body', problems);
    return body;
  };
}

/** Stricter than Ajv's coercion, which would read `0x10` or a blank as a number. */
function fromText(value: unknown, type: unknown): unknown {
  if (typeof value !== 'string') return value;
  if (type === 'integer' && /^-?\d+$/.test(value)) return Number(value);
  if (type === 'boolean' && (value === 'true' || value === 'false')) return value === 'true';
  return value;
}

type Fields = Record<string, unknown>;

/** Reads path parameters, a query or headers into their declared types. */
export function parameterChecker(schema: TObject | undefined): (given: Fields) => Fields {
  if (!schema) return () => ({});
  const check = lazily(schema);
  const declared = Object.entries(schema.properties);
  const strict = schema.additionalProperties === false;
  return (given) => {
    const values: Fields = strict ? { ...given } : {};
    for (const [name, { type }] of declared) {
      if (given[name] !== undefined) values[name] = fromText(given[name], type);
    }
    const problems = check(values)?.map((found) => ({ ...found, field: found.field.slice(1) }));
    if (problems) throw new RequestFault('invalid_parameter', problems);
    return values;
  };
}
