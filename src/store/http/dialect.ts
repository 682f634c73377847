import { randomUUID } from 'node:crypto';
import type { Dialect, Exchange } from '../../base/http/api.js';
import type { StoreOperation } from '../../contracts/store/declare.js';
import { MAX_JSON_BYTES } from '../../contracts/store/values.js';
import type { StoreContext } from '../context.js';
import { StoreError } from '../errors.js';
import { authorize } from '../identity/authorizer.js';
import type { Caller } from '../identity/caller.js';
import { Gate } from '../identity/gate.js';
import { applyCors } from './cors.js';
import { renderEnvelope, toStoreError } from './envelope.js';
import { observeRequests } from './observe.js';

const SAFE_REQUEST_ID = /^[\w.:-]{8,128}$/;

function requestIdOf({ incoming, viaTrustedProxy }: Exchange): string {
  const given = viaTrustedProxy && incoming.headers['x-request-id'];
  return typeof given === 'string' && SAFE_REQUEST_ID.test(given) ? given : randomUUID();
}

/** Probes answer whatever the load, so that a balancer learns the truth. */
function isProbe(operation: StoreOperation | undefined): boolean {
  return operation?.path.startsWith('/health/') ?? false;
}

/** How `/api/v1` and `/health` speak. */
export function createDialect(context: StoreContext): Dialect<StoreOperation, Caller | undefined> {
  const { settings, log, stopping } = context;
  const observer = observeRequests(context);
  let running = 0;
  const gate = new Gate(context);
  return {
    maxJsonBytes: MAX_JSON_BYTES,
    bodyIdleMs: settings.uploadIdleMs,

    begin(exchange) {
      observer.begin();
      const isCounted = !isProbe(exchange.operation);
      if (isCounted) running++;
      const headers = exchange.responseHeaders;
      exchange.requestId = requestIdOf(exchange);
      headers['x-request-id'] = exchange.requestId;
      headers['cache-control'] = 'private, no-store';
      headers['x-content-type-options'] = 'nosniff';
      // First, so that a page can read the refusals below.
      const preflight = applyCors(exchange, settings);
      if (isCounted && stopping.aborted) throw new StoreError('busy');
      if (isCounted && running > settings.maxRequests) throw new StoreError('request_limit');
      return preflight;
    },

    authenticate: (exchange, operation) => gate.enter(exchange, operation),

    authorize(caller, operation, params) {
      if (caller) authorize(caller, operation, params);
    },

    renderError(error, exchange) {
      const { requestId } = exchange;
      const refusal = toStoreError(error);
      gate.refused(exchange, refusal.failure);
      if (refusal.failure === 'internal' || refusal.failure === 'storage_full') {
        log.error({ err: error, requestId }, 'request failed');
      }
      return renderEnvelope(refusal, requestId);
    },

    finish(exchange) {
      gate.leave(exchange);
      if (!isProbe(exchange.operation)) running--;
      observer.finish(exchange);
    },
  };
}
