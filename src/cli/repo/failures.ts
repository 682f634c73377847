import { messageOf } from '../../base/errors.js';
import {
  ArkvoryClientError,
  ArkvoryHttpError,
  ArkvoryIntegrityError,
  ArkvoryNetworkError,
} from '../../sdk/index.js';
import { notify } from './output.js';

const EXIT_CODES = {
  usage: 2,
  credential_missing: 3,
  not_found: 4,
  network: 4,
  integrity_mismatch: 5,
  conflict: 6,
  checkpoint_mismatch: 6,
  state_locked: 6,
  destination_exists: 6,
  local_file: 7,
  unsafe_path: 7,
  invalid_response: 7,
  interrupted: 130,
  internal: 1,
};
type FailureCode = keyof typeof EXIT_CODES;

const EXIT_CODES_BY_STATUS: Record<number, number> = { 401: 3, 403: 3, 422: 5, 409: 6, 507: 8 };
const EXIT_OTHER_STATUS = 4;

const CODES_OF_CLIENT_ERRORS = {
  invalid_argument: 'usage',
  invalid_response: 'invalid_response',
  source_unreadable: 'local_file',
} as const;

export class CommandError extends Error {
  constructor(
    readonly code: FailureCode,
    message: string,
  ) {
    super(message);
  }
}

function codeOf(error: unknown): FailureCode {
  if (error instanceof CommandError) return error.code;
  if (error instanceof ArkvoryClientError) return CODES_OF_CLIENT_ERRORS[error.code];
  if (error instanceof ArkvoryNetworkError) return 'network';
  if (error instanceof ArkvoryIntegrityError) return 'integrity_mismatch';
  const isSystemError = error instanceof Error && ('syscall' in error || 'path' in error);
  return isSystemError ? 'local_file' : 'internal';
}

function adviceOn({ status, code, reason }: ArkvoryHttpError): string {
  if (reason === 'session_expired') return ' Sign in again with "login".';
  if (code === 'not_found' && !reason) return ' Check the path or id, and the repository.';
  const isWrongAddress = reason === 'route_not_found' || (code === undefined && status < 500);
  return isWrongAddress ? ' Is this the address of a store?' : '';
}

function describe(error: unknown): { code: string; exitCode: number; message: string } {
  if (!(error instanceof ArkvoryHttpError)) {
    const code = codeOf(error);
    return { code, exitCode: EXIT_CODES[code], message: messageOf(error) };
  }
  const exitCode = EXIT_CODES_BY_STATUS[error.status] ?? EXIT_OTHER_STATUS;
  return { code: 'http_error', exitCode, message: error.message + adviceOn(error) };
}

/** Prints the failure, and returns the exit code that goes with it. */
export function reportFailure(error: unknown, json: boolean): number {
  const failure = describe(error);
  const refusal = error instanceof ArkvoryHttpError ? error : undefined;
  if (json) {
    const { status, code: serverCode, reason, requestId, retryAfterSeconds } = refusal ?? {};
    const answer = { status, serverCode, reason, requestId, retryAfterSeconds };
    notify(JSON.stringify({ error: { ...failure, ...answer } }));
  } else {
    notify(`error: ${failure.message}`);
    if (refusal?.requestId) notify(`request id: ${refusal.requestId}`);
  }
  return failure.exitCode;
}
