import { hasErrorCode } from '../../base/errors.js';
import { Answer } from '../../base/http/api.js';
import { RequestFault } from '../../base/http/faults.js';
import type { FaultKind } from '../../base/http/faults.js';
import { FAILURES, MAX_ERROR_DETAILS } from '../../contracts/store/errors.js';
import type { ErrorEnvelope, Failure } from '../../contracts/store/errors.js';
import { StoreError } from '../errors.js';

const USUAL_RETRY_SECONDS = 2;
const DISK_FULL_CODES = ['ENOSPC', 'EDQUOT', 'SQLITE_FULL'];

const FAILURE_OF_FAULT: Record<FaultKind, Failure> = {
  route_not_found: 'route_not_found',
  method_not_allowed: 'method_not_allowed',
  malformed_request: 'validation',
  invalid_parameter: 'validation',
  invalid_body: 'validation',
  malformed_json: 'malformed_json',
  body_too_large: 'body_too_large',
  unsupported_media_type: 'unsupported_media_type',
  connection_lost: 'validation',
};

/** Whatever was thrown, in the store's terms. */
export function toStoreError(error: unknown): StoreError {
  if (error instanceof StoreError) return error;
  if (error instanceof RequestFault) {
    return new StoreError(FAILURE_OF_FAULT[error.kind], { details: error.problems });
  }
  const diskFull = DISK_FULL_CODES.some((code) => hasErrorCode(error, code));
  return new StoreError(diskFull ? 'storage_full' : 'internal');
}

export function renderEnvelope(
  { failure, message, extras }: StoreError,
  requestId: string,
): Answer<ErrorEnvelope> {
  const [status, code] = FAILURES[failure];
  const envelope: ErrorEnvelope = { code, message, requestId };
  const headers = { ...extras.headers };
  if (failure !== code) envelope.reason = failure;
  if (extras.details?.length) envelope.details = extras.details.slice(0, MAX_ERROR_DETAILS);
  if (status === 401) headers['www-authenticate'] = 'Bearer';
  if (status === 429 || status === 503) {
    envelope.retryAfterSeconds = extras.retryAfterSeconds ?? USUAL_RETRY_SECONDS;
    headers['retry-after'] = String(envelope.retryAfterSeconds);
  }
  return new Answer(status, envelope, headers);
}
