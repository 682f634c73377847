import { defaultTransport } from '#sdk-platform';
import { hasErrorCode } from '../../base/errors.js';
import { ArkvoryClient, ArkvoryNetworkError } from '../../sdk/index.js';
import type { TokenCallback, Transport } from '../../sdk/index.js';
import { CommandError } from './failures.js';
import { notify } from './output.js';

/** A reset shows that something listens there, so it earns a second and a third try. */
const RETRIED_FIRST_RESETS = 2;
const NOTICE_OF_SILENCE_MS = 2000;

export interface ConnectionOptions {
  json?: boolean;
  verbose?: boolean;
  timeout?: number;
  attemptTimeout?: number;
  retries?: number;
}

function adviceOn({ cause }: Error): string {
  if (hasErrorCode(cause, 'ECONNREFUSED')) return 'Is the store running, and on this port?';
  if (hasErrorCode(cause, 'EPROTO')) return 'Does it serve https://, or only http://?';
  if (/certificate/i.test(String(cause))) {
    return 'To trust an authority of your own, name its file in NODE_EXTRA_CA_CERTS.';
  }
  return 'Is the address right?';
}

/**
 * A client that speaks up when it waits. A server that has never answered is more likely mistyped
 * than restarting, so it is waited for only if `--retries` says so.
 */
export function connect(
  server: string,
  token: TokenCallback,
  options: ConnectionOptions,
): ArkvoryClient {
  const { retries, verbose, json } = options;
  // With --json, a program may be reading standard error as one document.
  const tell = !json || verbose ? notify : (): void => {};
  let hasAnswered = false;
  let firstResets = 0;

  const transport: Transport = async (request) => {
    const startedAt = performance.now();
    // An upload is answered only at its end.
    const awaitsFirstAnswer = !hasAnswered && request.method !== 'PUT';
    const silence = awaitsFirstAnswer
      ? setTimeout(() => tell(`Waiting for ${server} to answer.`), NOTICE_OF_SILENCE_MS)
      : undefined;
    const response = await defaultTransport(request).finally(() => clearTimeout(silence));
    hasAnswered = true;
    if (verbose) {
      const took = `${Math.round(performance.now() - startedAt)} ms`;
      const id = response.headers['x-request-id'] ?? 'no request id';
      notify(`${request.method} ${request.url.pathname} ${response.status}, ${took}, ${id}`);
    }
    return response;
  };

  const onRetry = (error: Error, delayMs: number): void => {
    if (error instanceof ArkvoryNetworkError && !hasAnswered && retries === undefined) {
      const mayPass =
        hasErrorCode(error.cause, 'ECONNRESET') && firstResets++ < RETRIED_FIRST_RESETS;
      if (!mayPass) throw new CommandError('network', `${error.message}. ${adviceOn(error)}`);
    }
    tell(`Trying again in ${(delayMs / 1000).toFixed(1)} s. ${error.message}`);
  };

  const timeouts = { timeoutMs: options.timeout, stallTimeoutMs: options.attemptTimeout };
  return new ArkvoryClient(server, token, { ...timeouts, retries, transport, onRetry });
}
