// An OpenAPI 3.0.3 document from declared operations, whatever their dialect.
import { STATUS_CODES } from 'node:http';
import { OptionalKind } from '@sinclair/typebox';
import type { TObject, TSchema } from '@sinclair/typebox';
import { Bytes, NoBody, PATH_PARAMETER, PlainText } from '../../contracts/operation.js';
import type { Method, Operation } from '../../contracts/operation.js';

type Json = Record<string, unknown>;

/** An operation as clients see it: each GET is there a second time, as a HEAD. */
export interface Endpoint<Op extends Operation> {
  readonly operationId: string;
  readonly method: Lowercase<Method> | 'head';
  readonly path: string;
  readonly summary: string;
  readonly operation: Op;
}

export interface ApiDescription<Op extends Operation> {
  /** `info`, `servers`, `security` and whatever else stands beside `paths`. */
  readonly head: Json;
  readonly securitySchemes: Json;
  /** Object schemas that are written once and referred to by name. */
  readonly shapes: Readonly<Record<string, TObject>>;
  readonly error: TSchema;
  /** What the dialect adds to an operation. */
  readonly extend: (endpoint: Endpoint<Op>) => Json;
}

export function endpointsOf<Op extends Operation>(operation: Op): Endpoint<Op>[] {
  const { id, summary, headId = `${id}Head` } = operation;
  const method = operation.method.toLowerCase() as Lowercase<Method>;
  const path = operation.path.replace(PATH_PARAMETER, '{$1}');
  const declared = { operationId: id, method, path, summary, operation };
  if (method !== 'get') return [declared];
  const headSummary = `Read only the headers of ${id}.`;
  return [declared, { ...declared, operationId: headId, method: 'head', summary: headSummary }];
}

function mapValues<Value>(record: Record<string, Value>, map: (value: Value) => unknown): Json {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value)]));
}

/** Writes schemas, and collects the named ones that they refer to. */
class SchemaWriter {
  readonly components: Json = {};
  /** By their fields, which stay the same object when a schema is made optional. */
  readonly #names: Map<unknown, string>;

  constructor(shapes: Record<string, TObject>) {
    this.#names = new Map(Object.entries(shapes).map(([name, shape]) => [shape.properties, name]));
  }

  write(schema: TSchema): Json {
    const name = this.#names.get(schema.properties);
    // In this version of OpenAPI, nothing counts that stands beside a reference.
    if (!name || schema.nullable) return this.#spellOut(schema);
    this.components[name] ??= this.#spellOut(schema);
    return { $ref: `#/components/schemas/${name}` };
  }

  #spellOut({ propertyNames, ...schema }: TSchema): Json {
    const { properties, items, additionalProperties } = schema;
    const json: Json = Object.fromEntries(Object.entries(schema));
    if (properties) json.properties = mapValues<TSchema>(properties, (field) => this.write(field));
    if (items) json.items = this.write(items);
    if (typeof additionalProperties === 'object') {
      json.additionalProperties = this.write(additionalProperties);
    }
    // The keyword came after this version of OpenAPI.
    if (propertyNames) json.description ??= `Keys match \`${propertyNames.pattern}\`.`;
    return json;
  }
}

function contentOf(schema: TSchema, schemas: SchemaWriter): Json {
  const plainType = schema === PlainText ? 'text/plain' : 'application/json';
  const mediaType = schema === Bytes ? 'application/octet-stream' : plainType;
  return { [mediaType]: { schema: schemas.write(schema) } };
}

function parametersOf({ params, query, headers }: Operation, schemas: SchemaWriter): Json[] {
  return Object.entries({ path: params, query, header: headers }).flatMap(([place, declared]) =>
    Object.entries(declared?.properties ?? {}).map(([name, schema]) => ({
      name,
      in: place,
      required: declared?.required?.includes(name) ?? false,
      schema: schemas.write(schema),
    })),
  );
}

function responsesOf(
  { method, operation }: Endpoint<Operation>,
  error: TSchema,
  schemas: SchemaWriter,
): Json {
  const content = (schema: TSchema): Json | undefined =>
    method === 'head' || schema === NoBody ? undefined : contentOf(schema, schemas);
  const { responseHeaders } = operation;
  const headers =
    responseHeaders &&
    mapValues(responseHeaders, (description) => ({ description, schema: { type: 'string' } }));
  const answers = Object.entries(operation.responses).map(([status, schema]) => [
    status,
    { description: STATUS_CODES[status], headers, content: content(schema) },
  ]);
  const failure = { description: 'A refusal or a failure', content: content(error) };
  return { ...Object.fromEntries(answers), default: failure };
}

export function openApiDocument<Op extends Operation>(
  { head, securitySchemes, shapes, error, extend }: ApiDescription<Op>,
  operations: readonly Op[],
): Json {
  const schemas = new SchemaWriter(shapes);
  const paths: Record<string, Json> = {};
  for (const endpoint of operations.flatMap(endpointsOf)) {
    const { operationId, method, path, summary, operation } = endpoint;
    const { body } = operation;
    (paths[path] ??= {})[method] = {
      operationId,
      summary,
      parameters: parametersOf(operation, schemas),
      requestBody: body && { required: !(OptionalKind in body), content: contentOf(body, schemas) },
      responses: responsesOf(endpoint, error, schemas),
      ...extend(endpoint),
    };
  }
  const components = { securitySchemes, schemas: schemas.components };
  return { openapi: '3.0.3', ...head, paths, components };
}
