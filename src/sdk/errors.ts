import { FAILURES } from '../contracts/store/errors.js';
import type { ErrorDetail, ErrorEnvelope, Failure } from '../contracts/store/errors.js';

/** The client was used wrongly, or the server's answer makes no sense. */
export class ArkvoryClientError extends Error {
  override readonly name = 'ArkvoryClientError';

  constructor(
    readonly code: 'invalid_argument' | 'invalid_response' | 'source_unreadable',
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** No whole answer arrived, so a change may or may not have happened. */
export class ArkvoryNetworkError extends Error {
  override readonly name = 'ArkvoryNetworkError';
}

/** Bytes do not have the length or the SHA-256 that they should. */
export class ArkvoryIntegrityError extends Error {
  override readonly name = 'ArkvoryIntegrityError';
}

/** The server, or a proxy before it, refused. Decide by `code` and `reason`, not by the message. */
export class ArkvoryHttpError extends Error {
  override readonly name = 'ArkvoryHttpError';
  readonly code: string | undefined;
  readonly reason: string | undefined;
  readonly requestId: string | undefined;
  readonly details: ErrorDetail[];
  readonly retryAfterSeconds: number | undefined;

  constructor(
    readonly status: number,
    envelope: Partial<ErrorEnvelope>,
  ) {
    const details = Array.isArray(envelope.details) ? envelope.details : [];
    const causes = [
      `${status} ${envelope.reason ?? envelope.code ?? 'from the server'}`,
      ...details.map(({ field, problem }) => `${field}: ${problem}`),
    ];
    super(`${envelope.message ?? 'The request failed.'} (${causes.join('; ')})`);
    this.code = envelope.code;
    this.reason = envelope.reason;
    this.requestId = envelope.requestId;
    this.details = details;
    this.retryAfterSeconds = envelope.retryAfterSeconds;
  }
}

/** The store's own refusal, for a failure that the client has learnt of in another way. */
export function refusal(failure: Failure): ArkvoryHttpError {
  const [status, code, message] = FAILURES[failure];
  return new ArkvoryHttpError(status, {
    code,
    message,
    ...(failure !== code && { reason: failure }),
  });
}
