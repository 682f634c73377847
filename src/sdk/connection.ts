import { defaultTransport } from '#sdk-platform';
import { Bytes, NoBody, PlainText } from '../contracts/operation.js';
import type { ByteStream, Output } from '../contracts/operation.js';
import type { StoreOperation } from '../contracts/store/declare.js';
import type { ErrorEnvelope } from '../contracts/store/errors.js';
import { ArkvoryClientError, ArkvoryHttpError, ArkvoryNetworkError } from './errors.js';
import type { ByteSource, Transport, TransportResponse } from './platform/types.js';
import { buildRequest, parseBaseUrl } from './request.js';
import type { AnyInput, Input } from './request.js';
import { Backoff, isRepeatable } from './retry.js';
import type { RetryPolicy } from './retry.js';

/** Asked before each request, so that a credential can be replaced while the client lives. */
export type TokenCallback = () => string | undefined | Promise<string | undefined>;

export interface ClientOptions extends Partial<RetryPolicy> {
  /** How long a request may make no progress. A slow one that moves never times out. */
  stallTimeoutMs?: number;
  transport?: Transport;
}

async function readText(body: ByteStream): Promise<string> {
  const decoder = new TextDecoder();
  let text = '';
  for await (const chunk of body) text += decoder.decode(chunk, { stream: true });
  return text + decoder.decode();
}

function parseObject(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

async function refusalOf({ status, headers, body }: TransportResponse): Promise<ArkvoryHttpError> {
  // A proxy's refusal has no envelope, but may have the headers.
  const envelope: Partial<ErrorEnvelope> = parseObject(await readText(body)) ?? {};
  return new ArkvoryHttpError(status, {
    requestId: headers['x-request-id'],
    retryAfterSeconds: Number(headers['retry-after']) || undefined,
    ...envelope,
  });
}

async function decode(operation: StoreOperation, response: TransportResponse): Promise<unknown> {
  const schema = operation.responses[response.status];
  if (schema === Bytes) return response.body;
  const text = await readText(response.body);
  if (schema === NoBody) return undefined;
  const value = schema === PlainText ? text : parseObject(text);
  if (value === undefined) {
    throw new ArkvoryClientError('invalid_response', `The answer to ${operation.id} is not JSON.`);
  }
  return value;
}

/** Keeps a local read error from passing as a network failure, which would be retried. */
function markReadErrors(source: ByteSource): ByteSource {
  if (source instanceof Uint8Array) return source;
  const stream = async function* (): ByteStream {
    try {
      yield* source.stream();
    } catch (cause) {
      const message = `Cannot read the bytes to send: ${String(cause)}`;
      throw new ArkvoryClientError('source_unreadable', message, { cause });
    }
  };
  return { size: source.size, stream, blob: source instanceof Blob ? source : source.blob };
}

/** Calls declared operations on one server. The friendly methods are built on it. */
export class Connection {
  readonly #baseUrl: string;
  readonly #token: TokenCallback;
  readonly #transport: Transport;
  readonly #stallTimeoutMs: number;
  readonly #policy: RetryPolicy;

  constructor(baseUrl: string, token: TokenCallback, options: ClientOptions) {
    const { retries = 20, retryDelayMs = 500, onRetry } = options;
    this.#baseUrl = parseBaseUrl(baseUrl);
    this.#token = token;
    this.#transport = options.transport ?? defaultTransport;
    this.#stallTimeoutMs = options.stallTimeoutMs ?? 120_000;
    this.#policy = { retries, retryDelayMs, onRetry };
  }

  /** Calls an operation, and repeats it after a passing failure if its retry class allows. */
  call<Op extends StoreOperation>(operation: Op, input: Input<Op>): Promise<Output<Op>> {
    const attempt = async (): Promise<Output<Op>> =>
      (await decode(operation, await this.send(operation, input))) as Output<Op>;
    return isRepeatable(operation.retry) ? this.backoff(input.signal).run(attempt) : attempt();
  }

  backoff(signal?: AbortSignal): Backoff {
    return new Backoff(this.#policy, signal);
  }

  /** One attempt. Throws unless the status is one that the operation declares. */
  async send<Op extends StoreOperation>(
    operation: Op,
    input: Input<Op>,
  ): Promise<TransportResponse> {
    const request = buildRequest(this.#baseUrl, operation, input as AnyInput);
    if (operation.access.kind !== 'public') await this.#authorize(request.headers);
    const response = await this.#transport({
      ...request,
      body: request.body && markReadErrors(request.body),
      stallTimeoutMs: this.#stallTimeoutMs,
    }).catch((error: unknown) => this.#failNetwork(error, input.signal));

    const guarded = { ...response, body: this.#guard(response.body, input.signal) };
    if (!(response.status in operation.responses)) throw await refusalOf(guarded);
    return guarded;
  }

  async #authorize(headers: Record<string, string>): Promise<void> {
    // A credential read from a file often keeps its line end or byte-order mark.
    const token = (await this.#token())?.trim();
    if (!token) return;
    if (/[^ -~]/.test(token)) {
      throw new ArkvoryClientError('invalid_argument', 'The credential is not one line of ASCII.');
    }
    headers.authorization = `Bearer ${token}`;
  }

  async *#guard(body: ByteStream, signal?: AbortSignal): ByteStream {
    try {
      yield* body;
    } catch (error) {
      this.#failNetwork(error, signal);
    }
  }

  #failNetwork(cause: unknown, signal?: AbortSignal): never {
    signal?.throwIfAborted();
    if (cause instanceof ArkvoryClientError) throw cause;
    const { message, code } = cause as { message?: string; code?: string };
    const text = `No answer from the store at ${this.#baseUrl}: ${message || code}`;
    throw new ArkvoryNetworkError(text, { cause });
  }
}
