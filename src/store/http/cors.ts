import { Answer } from '../../base/http/api.js';
import type { Exchange } from '../../base/http/api.js';
import { V1 } from '../../contracts/store/declare.js';
import { invalidField, StoreError } from '../errors.js';
import type { StoreSettings } from '../settings.js';

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'];
const REQUEST_HEADERS = [
  'Authorization',
  'Content-Type',
  'Idempotency-Key',
  'X-Content-SHA256',
  'X-Checksum-Sha256',
  'Range',
  'If-Range',
  'If-None-Match',
];
const EXPOSED_HEADERS = [
  'X-Request-Id',
  'ETag',
  'Content-Length',
  'Content-Range',
  'Accept-Ranges',
  'Content-Disposition',
  'Location',
  'Retry-After',
  'X-Arkvory-Artifact-Id',
  'X-Arkvory-Package-Version',
];

function isCovered({ operation, request }: Exchange): boolean {
  const path = operation?.path ?? request.url.split('?', 1)[0]!;
  return path.startsWith(`${V1}/`) || path === '/health/ready';
}

/** The scheme is left out of it: a proxy in front may have ended TLS without saying so. */
function isOwn(origin: string, { request }: Exchange, publicUrl: string | undefined): boolean {
  const page = URL.parse(origin);
  if (!page?.host) return false;
  if (publicUrl && page.origin === new URL(publicUrl).origin) return true;
  return page.host === URL.parse(`${page.protocol}//${request.host}`)?.host;
}

function answerPreflight({ incoming: { headers } }: Exchange): Answer {
  if (!METHODS.includes(headers['access-control-request-method'] ?? '')) {
    throw invalidField('access-control-request-method', 'invalid');
  }
  const asked = headers['access-control-request-headers']?.toLowerCase().match(/[^\s,]+/g) ?? [];
  if (!asked.every((name) => REQUEST_HEADERS.some((known) => known.toLowerCase() === name))) {
    throw invalidField('access-control-request-headers', 'invalid');
  }
  return new Answer(204, undefined, {
    'access-control-allow-methods': METHODS.join(', '),
    'access-control-allow-headers': REQUEST_HEADERS.join(', '),
    'access-control-max-age': '600',
  });
}

/** Refuses a page of a foreign origin, whatever its credential. Returns a preflight's answer. */
export function applyCors(exchange: Exchange, settings: StoreSettings): Answer | undefined {
  const { incoming, responseHeaders } = exchange;
  const { origin } = incoming.headers;
  if (origin === undefined || !isCovered(exchange)) return undefined;
  responseHeaders.vary = 'Origin';
  if (settings.corsOrigins.includes(origin)) {
    responseHeaders['access-control-allow-origin'] = origin;
    responseHeaders['access-control-expose-headers'] = EXPOSED_HEADERS.join(', ');
  } else if (!isOwn(origin, exchange, settings.publicUrl)) {
    throw new StoreError('origin_not_allowed');
  }
  return incoming.method === 'OPTIONS' ? answerPreflight(exchange) : undefined;
}
