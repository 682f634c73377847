// Takes one request through its dialect, its operation's schemas and its handler.
import { OptionalKind } from '@sinclair/typebox';
import { Bytes, PATH_PARAMETER } from '../../contracts/operation.js';
import type { Operation } from '../../contracts/operation.js';
import { Answer } from './api.js';
import type { Dialect, Exchange, Route } from './api.js';
import { discardUnread, readJson, streamBody } from './body.js';
import { RequestFault } from './faults.js';
import { send } from './send.js';
import { bodyChecker, parameterChecker } from './validation.js';

/** A reader may pause for long, as a pipeline does behind a slow output. */
const RESPONSE_IDLE_MS = 300_000;

export type Responder<Op extends Operation, Caller> = (
  exchange: Exchange<Op, Caller>,
) => Promise<Answer>;

function bodyReader<Op extends Operation, Caller>(
  { body: schema }: Op,
  dialect: Dialect<Op, Caller>,
): (exchange: Exchange) => unknown {
  if (!schema) return () => undefined;
  if (schema === Bytes) return ({ incoming }) => streamBody(incoming, dialect.bodyIdleMs);
  const check = bodyChecker(schema);
  return async ({ incoming }) => {
    const body = await readJson(incoming, dialect);
    if (body !== undefined) return check(body);
    if (OptionalKind in schema) return check({});
    throw new RequestFault('invalid_body', [{ field: '', problem: 'required' }]);
  };
}

export function createResponder<Op extends Operation, Caller>(
  dialect: Dialect<Op, Caller>,
  { operation, handler }: Route<Op, Caller>,
): Responder<Op, Caller> {
  const checkParams = parameterChecker(operation.params);
  const checkQuery = parameterChecker(operation.query);
  const checkHeaders = parameterChecker(operation.headers);
  const readBody = bodyReader(operation, dialect);
  const restName = [...operation.path.matchAll(PATH_PARAMETER)].find((match) => match[2])?.[1];
  const usualStatus = Math.min(...Object.keys(operation.responses).map(Number));

  return async (exchange) => {
    const caller = await dialect.authenticate(exchange, operation);
    exchange.caller = caller;
    const matched = exchange.request.params as Record<string, unknown>;
    if (restName) matched[restName] = matched['*'];
    const params = checkParams(matched);
    dialect.authorize(caller, operation, params);

    const query = checkQuery(exchange.request.query as Record<string, unknown>);
    const headers = checkHeaders(exchange.incoming.headers);
    const body = await readBody(exchange);
    const result = await handler({ caller, params, query, headers, body, exchange });
    return result instanceof Answer ? result : new Answer(usualStatus, result);
  };
}

export async function dispatch<Op extends Operation, Caller>(
  dialect: Dialect<Op, Caller>,
  exchange: Exchange<Op, Caller>,
  respond: Responder<Op, Caller>,
): Promise<void> {
  try {
    const answer = dialect.begin(exchange) ?? (await respond(exchange));
    await send(exchange, answer, RESPONSE_IDLE_MS);
  } catch (error) {
    const answer = dialect.renderError(error, exchange);
    const lost = error instanceof RequestFault && error.kind === 'connection_lost';
    // Cutting the connection is the only way to tell the client that a begun answer is not whole.
    if (lost || exchange.response.headersSent) exchange.response.destroy();
    else await send(exchange, answer, RESPONSE_IDLE_MS);
  } finally {
    discardUnread(exchange.incoming);
    dialect.finish(exchange);
  }
}
