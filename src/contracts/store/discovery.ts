import { Type } from '@sinclair/typebox';
import type { Static } from '@sinclair/typebox';
import { Enum, Nullable } from '../operation.js';
import { declareOperations, RetryClass, Surface, V1 } from './declare.js';
import { ByteCount, JsonObject, Page, paged, RepositoryName } from './values.js';

export const PART_LIMITS = { partBytes: 8 * 2 ** 20, maxPartBytes: 2 ** 30, maxParts: 10_000 };

export const GatewayRole = Enum(['api', 'reader']);

export const Capabilities = Type.Object({
  apiVersions: Type.Array(Type.String()),
  gatewayRole: GatewayRole,
  features: Type.Unsafe<Record<string, boolean>>({
    type: 'object',
    additionalProperties: Type.Boolean(),
  }),
  limits: Type.Object({
    maxObjectBytes: ByteCount,
    partBytes: Type.Integer(),
    maxPartBytes: Type.Integer(),
    maxParts: Type.Integer(),
    maxPageSize: Type.Integer(),
  }),
});
export type Capabilities = Static<typeof Capabilities>;

export const ApiOperation = Type.Object({
  operationId: Type.String(),
  method: Enum(['get', 'head', 'post', 'put', 'patch', 'delete']),
  path: Type.String(),
  summary: Type.String(),
  surface: Surface,
  visibility: Enum([
    'public',
    'self',
    'authenticated',
    'repository',
    'owned-resource',
    'delegated',
    'bootstrap',
    'administrator',
  ]),
  retry: RetryClass,
  requiredActions: Type.Array(Type.String()),
  conditions: Type.Array(
    Enum([
      'resource-state',
      'upload-owner',
      'job-owner',
      'reference-owner',
      'delegation-target-and-ceiling',
      'own-key',
    ]),
  ),
});
export type ApiOperation = Static<typeof ApiOperation>;

export const OperationCatalogue = Type.Object({
  ...Page(ApiOperation).properties,
  apiVersion: Enum(['v1']),
  documentVersion: Type.String(),
  gatewayRole: GatewayRole,
  repository: Nullable(RepositoryName),
  advisory: Type.Boolean(),
});
export type OperationCatalogue = Static<typeof OperationCatalogue>;

export const discoveryOperations = declareOperations('discovery', {
  getCapabilities: {
    summary: "Read the server's features and limits.",
    method: 'GET',
    path: `${V1}/capabilities`,
    access: { kind: 'any' },
    retry: 'read',
    responses: { 200: Capabilities },
  },
  listVisibleOperations: {
    summary: 'List the operations that the caller can probably call.',
    method: 'GET',
    path: `${V1}/operations`,
    access: { kind: 'any' },
    retry: 'read',
    query: Type.Object({
      repository: Type.Optional(RepositoryName),
      surface: Type.Optional(Surface),
      ...paged,
    }),
    responses: { 200: OperationCatalogue },
  },
  getOpenApi: {
    summary: 'Read the OpenAPI document.',
    method: 'GET',
    path: `${V1}/openapi.json`,
    access: { kind: 'any' },
    retry: 'read',
    query: Type.Object({ surface: Type.Optional(Surface) }),
    responses: { 200: JsonObject },
  },
});
