import { randomUUID } from 'node:crypto';
import type { Dialect } from '../../base/http/api.js';
import type { StoreOperation } from '../../contracts/store/declare.js';
import { MAX_JSON_BYTES } from '../../contracts/store/values.js';
import type { StoreContext } from '../context.js';
import { StoreError } from '../errors.js';
import { authorize } from '../identity/authorizer.js';
import type { Caller } from '../identity/caller.js';
import { Gate } from '../identity/gate.js';
import { renderEnvelope, toStoreError } from './envelope.js';
import { observeRequests } from './observe.js';

/** Probes answer whatever the load, so that a balancer learns the truth. */
function isProbe(operation: StoreOperation | undefined): boolean {
  return operation?.path.startsWith('/health/') ?? false;
}

/** How `/api/v1` and `/health` speak. */
export function createDialect(context: StoreContext): Dialect<StoreOperation, Caller | undefined> {
  const { settings, log, stopping } = context;
  const observer = observeRequests(context);
  const gate = new Gate(context);
  return {
    maxJsonBytes: MAX_JSON_BYTES,
    bodyIdleMs: settings.uploadIdleMs,

    begin(exchange) {
      observer.begin();
      const headers = exchange.responseHeaders;
      exchange.requestId = randomUUID();
      headers['x-request-id'] = exchange.requestId;
      headers['cache-control'] = 'private, no-store';
      headers['x-content-type-options'] = 'nosniff';
      if (stopping.aborted && !isProbe(exchange.operation)) throw new StoreError('busy');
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
      observer.finish(exchange);
    },
  };
}
