// An API is a table of declared operations with their handlers, and the dialect that it speaks.
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Static, TObject, TSchema } from '@sinclair/typebox';
import type { FastifyRequest } from 'fastify';
import type { Operation, Output } from '../../contracts/operation.js';
import { RequestFault } from './faults.js';

/** One request on its way to an answer. */
export interface Exchange<Op extends Operation = Operation, Caller = unknown> {
  readonly request: FastifyRequest;
  readonly incoming: IncomingMessage;
  readonly response: ServerResponse;
  /** The path that the API is mounted under: empty, or like `/fleet`. */
  readonly mountPath: string;
  /** Missing when the request matches no route. */
  readonly operation: Op | undefined;
  /** If so, `request.ip`, `.host` and `.protocol` are those that the proxy forwarded. */
  readonly viaTrustedProxy: boolean;
  readonly startedAt: number;
  /** Sent with whatever answer follows, an error included. */
  readonly responseHeaders: OutgoingHttpHeaders;
  requestId: string;
  caller?: Caller;
}

/** Aborts if the connection closes before the answer. For work that is of no use without a listener. */
export function whenAbandoned({ incoming, response }: Exchange): AbortSignal {
  const abandoned = new AbortController();
  const abort = (): void => abandoned.abort(new RequestFault('connection_lost'));
  if (incoming.socket.destroyed) abort();
  else response.once('close', () => response.writableFinished || abort());
  return abandoned.signal;
}

/** An answer with its status and headers spelled out. */
export class Answer<Body = unknown> {
  constructor(
    readonly status: number,
    /**
     * An object is sent as JSON; text and bytes as they are. A chunk of a byte stream may be
     * reused once the next is asked for. A HEAD request never starts the stream.
     */
    readonly body?: Body | Uint8Array,
    readonly headers?: OutgoingHttpHeaders,
  ) {}
}

/** What differs between APIs at the HTTP edge. */
export interface Dialect<Op extends Operation, Caller> {
  readonly maxJsonBytes: number;
  /** How long a request body may send nothing. */
  readonly bodyIdleMs: number;
  /** Runs first for every request under the mount, routed or not. It may answer or throw. */
  begin(exchange: Exchange<Op, Caller>): Answer | void;
  /** Runs before any input is checked or read. */
  authenticate(exchange: Exchange<Op, Caller>, operation: Op): Promise<Caller>;
  /** Runs once the path parameters are known to be valid, and before the rest is checked. */
  authorize(caller: Caller, operation: Op, params: Record<string, unknown>): void;
  /** Also told of an error that came too late to be answered. */
  renderError(error: unknown, exchange: Exchange<Op, Caller>): Answer;
  /** Runs once for each `begin`, when the answer has been sent or the connection is lost. */
  finish(exchange: Exchange<Op, Caller>): void;
}

type DefaultedKeys<Fields> = {
  [Key in keyof Fields]: Fields[Key] extends { default: unknown } ? Key : never;
}[keyof Fields];

type Filled<Schema extends TSchema> =
  Schema extends TObject<infer Fields>
    ? Static<Schema> & { [Key in DefaultedKeys<Fields>]: Static<Fields[Key]> }
    : Static<Schema>;

type Received<Op, Part extends string> =
  Op extends Record<Part, infer Schema extends TSchema> ? Filled<Schema> : undefined;

/** A request that has passed its operation's access rule and schemas. */
export interface Call<Op extends Operation, Caller> {
  caller: Caller;
  params: Received<Op, 'params'>;
  query: Received<Op, 'query'>;
  headers: Received<Op, 'headers'>;
  body: Received<Op, 'body'>;
  exchange: Exchange;
}

type Result<Op extends Operation> = Output<Op> | Answer<Output<Op>>;

/** Returns an `Answer`, or just the body for the lowest status that the operation declares. */
export type Handler<Op extends Operation, Caller> = (
  call: Call<Op, Caller>,
) => Result<Op> | Promise<Result<Op>>;

export interface Route<Op extends Operation, Caller> {
  readonly operation: Op;
  readonly handler: (call: Record<keyof Call<Op, Caller>, unknown>) => unknown;
}

export interface Api<Op extends Operation, Caller> {
  readonly dialect: Dialect<Op, Caller>;
  readonly routes: readonly Route<Op, Caller>[];
}
