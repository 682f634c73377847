import { KindGuard } from '@sinclair/typebox';
import type { TObject } from '@sinclair/typebox';
import { openApiDocument } from '../../base/http/openapi.js';
import type { Endpoint } from '../../base/http/openapi.js';
import { VERSION } from '../../base/version.js';
import { Bytes } from '../../contracts/operation.js';
import type { AccessRule } from '../../contracts/store/access.js';
import type { StoreOperation } from '../../contracts/store/declare.js';
import * as shapes from '../../contracts/store/shapes.js';
import { describeEndpoint } from './describe.js';

const SECURITY_SCHEMES = {
  bearer: { type: 'http', scheme: 'bearer' },
  downloadLink: { type: 'apiKey', in: 'query', name: 'token' },
};

/** Every object schema that the contracts export, under its exported name. */
function namedShapes(): Record<string, TObject> {
  const exported = Object.entries<unknown>(shapes);
  return Object.fromEntries(
    exported.filter((entry): entry is [string, TObject] => KindGuard.IsObject(entry[1])),
  );
}

function securityOf(access: AccessRule): object[] {
  if (access.kind === 'public') return [];
  return 'link' in access ? [{ bearer: [] }, { downloadLink: [] }] : [{ bearer: [] }];
}

function extend(endpoint: Endpoint<StoreOperation>): Record<string, unknown> {
  const { method, surface, visibility, retry, requiredActions, conditions } =
    describeEndpoint(endpoint);
  const { access, path, body, responses } = endpoint.operation;
  const streaming = {
    request: body === Bytes,
    response: method === 'get' && responses[200] === Bytes,
  };
  const isTransfer = surface === 'transfers' || streaming.request || streaming.response;
  return {
    tags: [surface],
    security: securityOf(access),
    'x-arkvory-surface': surface,
    'x-arkvory-visibility': visibility,
    'x-arkvory-retry': retry,
    'x-arkvory-authorization': access,
    'x-arkvory-authority': { requiredActions, conditions },
    'x-arkvory-route': path,
    'x-arkvory-gateway': method === 'get' || method === 'head' ? 'writer-or-reader' : 'writer',
    'x-arkvory-streaming': isTransfer ? streaming : undefined,
  };
}

export function storeOpenApi(
  operations: readonly StoreOperation[],
  publicUrl = '/',
): Record<string, unknown> {
  const description = {
    head: { info: { title: 'Arkline store', version: VERSION }, servers: [{ url: publicUrl }] },
    securitySchemes: SECURITY_SCHEMES,
    shapes: namedShapes(),
    error: shapes.ErrorEnvelope,
    extend,
  };
  return openApiDocument(description, operations);
}
