import { defaultTransport } from '#sdk-platform';
import { Bytes, NoBody, PlainText } from '../contracts/operation.js';
import type { ByteStream, Output } from '../contracts/operation.js';
import type { StoreOperation } from '../contracts/store/declare.js';
import type { ErrorEnvelope } from '../contracts/store/errors.js';
import { ArkvoryClientError, ArkvoryHttpError, ArkvoryNetworkError } from './errors.js';
import type { Transport, TransportResponse } from './platform/types.js';
import { buildRequest, parseBaseUrl } from './request.js';
import type { AnyInput, Input } from './request.js';
import { Backoff, isRepeatable } from './retry.js';
import type { RetryPolicy } from './retry.js';

/** Asked before each request, so that a credential can be replaced while the client lives. */
export type TokenCallback = () => string | undefined | Promise<string | undefined>;

export interface ClientOptions extends Partial<RetryPolicy> {
  /** How long a JSON request may go unanswered. */
  timeoutMs?: number;
  /** How long a transfer may make no progress. A slow one that moves never times out. */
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
    const message = `The answer to ${operation.id} is not JSON. Is this the address of a store?`;
    throw new ArkvoryClientError('invalid_response', message);
  }
  return value;
}

/** These carry content, or wait while the store checks it. */
function isTransfer({ body, responses, retry }: StoreOperation): boolean {
  return body === Bytes || responses[200] === Bytes || retry === 'reconcile-upload';
}

/** Calls declared operations on one server. The friendly methods are built on it. */
export class Connection {
  readonly #baseUrl: string;
  readonly #token: TokenCallback;
  readonly #transport: Transport;
  readonly #timeoutMs: number;
  readonly #stallTimeoutMs: number;
  readonly #policy: RetryPolicy;

  constructor(baseUrl: string, token: TokenCallback, options: ClientOptions) {
    const { retries = 20, retryDelayMs = 500, onRetry } = options;
    this.#baseUrl = parseBaseUrl(baseUrl);
    this.#token = token;
    this.#transport = options.transport ?? defaultTransport;
    this.#timeoutMs = options.timeoutMs ?? 60_000;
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
      stallTimeoutMs: isTransfer(operation) ? this.#stallTimeoutMs : this.#timeoutMs,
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
    const text = `No answer from the store at ${this.#baseUrl}: ${message?.trim() || code}`;
    throw new ArkvoryNetworkError(text, { cause });
  }
}
