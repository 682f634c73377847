import type { OutgoingHttpHeaders } from 'node:http';
import { FAILURES } from '../contracts/store/errors.js';
import type { ErrorDetail, Failure } from '../contracts/store/errors.js';

interface Extras {
  /** Names the cause more closely than the failure's own. It must not repeat the request. */
  message?: string;
  details?: ErrorDetail[];
  retryAfterSeconds?: number;
  headers?: OutgoingHttpHeaders;
}

/** A refusal in the store's own terms. Each protocol renders it in its own way. */
export class StoreError extends Error {
  override readonly name = 'StoreError';

  constructor(
    readonly failure: Failure,
    readonly extras: Extras = {},
  ) {
    super(extras.message ?? FAILURES[failure][2]);
  }
}

export function invalidField(field: string, problem: ErrorDetail['problem']): StoreError {
  return new StoreError('validation', { details: [{ field, problem }] });
}

export function found<Value>(value: Value | undefined): Value {
  if (value === undefined) throw new StoreError('not_found');
  return value;
}
