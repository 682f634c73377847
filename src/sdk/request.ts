// Turns an operation and its input into an HTTP request.
import type { Static, TOptional, TSchema } from '@sinclair/typebox';
import { Bytes, PATH_PARAMETER } from '../contracts/operation.js';
import type { Operation } from '../contracts/operation.js';
import { ArkvoryClientError } from './errors.js';
import type { ByteSource, RequestBody, TransportRequest } from './platform/types.js';
import type { ProgressListener } from './transfer/progress.js';
import { toRequestBody } from './transfer/source.js';

type Part<Op, Name extends string> =
  Op extends Record<Name, infer Schema extends TSchema>
    ? {} extends Static<Schema>
      ? Partial<Record<Name, Static<Schema>>>
      : Record<Name, Static<Schema>>
    : unknown;

type BodyPart<Op> = Op extends { body: typeof Bytes }
  ? { body: ByteSource; onProgress?: ProgressListener }
  : Op extends { body: TOptional<infer Schema> }
    ? { body?: Static<Schema> }
    : Part<Op, 'body'>;

export interface CallOptions {
  signal?: AbortSignal;
}

/** What a call of an operation takes: `params`, `query`, `headers` and `body`, as declared. */
export type Input<Op extends Operation> = CallOptions &
  Part<Op, 'params'> &
  Part<Op, 'query'> &
  Part<Op, 'headers'> &
  BodyPart<Op>;

type Fields = Record<string, string | number | boolean | undefined>;

export interface AnyInput extends CallOptions {
  params?: Fields;
  query?: Fields;
  headers?: Fields;
  body?: unknown;
  onProgress?: ProgressListener;
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** The address that paths are appended to. It keeps a base path and has no final slash. */
export function parseBaseUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:') {
    const message = 'The address of the store must be a URL that starts with https:// or http://.';
    throw new ArkvoryClientError('invalid_argument', message);
  }
  if (url.protocol === 'http:' && !LOOPBACK.test(url.hostname)) {
    const message = `Use https:// for ${url.host}: plain HTTP is only for this machine.`;
    throw new ArkvoryClientError('invalid_argument', message);
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}

function encodeSegment(name: string, segment: string): string {
  // A URL would resolve these away, and so name another object.
  if (['', '.', '..'].includes(segment) || !segment.isWellFormed()) {
    const message = `${name} has an empty, ".", ".." or malformed segment.`;
    throw new ArkvoryClientError('invalid_argument', message);
  }
  return encodeURIComponent(segment);
}

function given(fields: Fields = {}): [string, string][] {
  return Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => [name, String(value)]);
}

export function buildRequest(
  baseUrl: string,
  operation: Operation,
  input: AnyInput,
): Omit<TransportRequest, 'stallTimeoutMs'> {
  const path = operation.path.replace(PATH_PARAMETER, (_match, name: string, rest: string) => {
    const value = String(input.params?.[name] ?? '');
    const segments = rest ? value.split('/') : [value];
    return segments.map((segment) => encodeSegment(name, segment)).join('/');
  });
  const url = new URL(baseUrl + path);
  url.search = new URLSearchParams(given(input.query)).toString();

  const headers = Object.fromEntries(given(input.headers));
  let body: RequestBody | undefined;
  if (operation.body === Bytes) {
    headers['content-type'] = 'application/octet-stream';
    body = toRequestBody(input.body as ByteSource, input.onProgress);
  } else if (input.body !== undefined) {
    headers['content-type'] = 'application/json';
    body = toRequestBody(new TextEncoder().encode(JSON.stringify(input.body)));
  }
  return { method: operation.method, url, headers, body, signal: input.signal };
}
