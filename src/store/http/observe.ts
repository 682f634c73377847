import type { Exchange } from '../../base/http/api.js';
import type { Operation } from '../../contracts/operation.js';
import type { StoreContext } from '../context.js';
import type { Caller } from '../identity/caller.js';

/** The custom among servers for a request whose connection ended before its answer did. */
const CONNECTION_LOST = 499;
const TRACEPARENT = /^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$/;

export interface RequestObserver {
  begin(): void;
  finish(exchange: Exchange<Operation, Caller | undefined>): void;
}

/** Request metrics and the access log. */
export function observeRequests({ metrics, log, settings }: StoreContext): RequestObserver {
  const labels = ['method', 'route', 'status_class'];
  const total = metrics.counter('http_requests_total', 'Requests answered.', labels);
  const duration = metrics.durations('http_request_duration_seconds', 'Time to answer.', labels);
  let inFlight = 0;
  metrics.gauge('http_requests_in_flight', 'Requests being answered.', () => inFlight);

  return {
    begin() {
      inFlight++;
    },

    finish({ request, incoming, response, operation, startedAt, requestId, caller }) {
      inFlight--;
      const elapsedMs = performance.now() - startedAt;
      const status = response.writableEnded ? response.statusCode : CONNECTION_LOST;
      const { method } = incoming;
      const route = operation?.path ?? 'unmatched';
      const values = { method, route, status_class: `${Math.floor(status / 100)}xx` };
      total.inc(values);
      duration.observe(values, elapsedMs / 1000);

      if (!settings.accessLog) return;
      const trace = incoming.headers.traceparent;
      const entry = {
        requestId,
        method,
        // Without the query, which may hold a download link's secret.
        path: incoming.url!.split('?', 1)[0],
        status,
        ms: Math.round(elapsedMs * 10) / 10,
        actor: caller?.actor,
        address: incoming.socket ? request.ip : undefined,
        traceparent: typeof trace === 'string' && TRACEPARENT.test(trace) ? trace : undefined,
      };
      log.info(entry, 'request');
    },
  };
}
