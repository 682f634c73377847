import { Type } from '@sinclair/typebox';
import type { Static } from '@sinclair/typebox';
import { Enum } from '../operation.js';

/** Status, code and message of each failure. Its name is the `reason`, unless it is the code. */
export const FAILURES = {
  validation: [400, 'invalid_input', 'The request has a missing or invalid field.'],
  malformed_json: [400, 'invalid_input', 'The request body is not valid JSON.'],
  method_not_allowed: [405, 'invalid_input', 'This address does not take that method.'],
  body_too_large: [413, 'invalid_input', 'The request body is too large.'],
  unsupported_media_type: [415, 'invalid_input', 'This operation takes another Content-Type.'],
  range_not_satisfiable: [416, 'invalid_input', 'The range lies outside the content.'],
  credential_missing: [401, 'unauthorized', 'Send a credential as "Authorization: Bearer".'],
  credential_invalid: [401, 'unauthorized', 'The credential is unknown, revoked or not activated.'],
  session_expired: [401, 'unauthorized', 'The sign-in has expired.'],
  token_expired: [401, 'unauthorized', 'The credential has expired.'],
  invalid_credentials: [401, 'unauthorized', 'The name or the password is wrong.'],
  current_password_invalid: [401, 'unauthorized', 'The current password is wrong.'],
  permission_missing: [403, 'forbidden', 'The credential lacks a permission that this needs.'],
  read_only_token: [403, 'forbidden', 'This token can only read.'],
  credential_revoked: [403, 'forbidden', 'The account is disabled.'],
  session_required: [403, 'forbidden', 'This needs a password sign-in.'],
  administrator_required: [403, 'forbidden', 'This needs an administrator.'],
  registration_disabled: [403, 'forbidden', 'Self-registration is off.'],
  origin_not_allowed: [403, 'forbidden', 'This origin may not call the server.'],
  not_found: [404, 'not_found', 'No such object.'],
  route_not_found: [404, 'not_found', 'No operation has this address.'],
  read_only: [405, 'read_only', 'This server only reads.'],
  revision_mismatch: [409, 'conflict', 'The object has changed. Read it again.'],
  idempotency_mismatch: [409, 'conflict', 'The Idempotency-Key was used with another body.'],
  already_exists: [409, 'conflict', 'The name is taken.'],
  version_exists: [409, 'conflict', 'This version is already published.'],
  upload_expired: [409, 'conflict', 'The upload has expired.'],
  upload_state: [409, 'conflict', 'The state of the upload does not allow this.'],
  part_mismatch: [409, 'conflict', 'The part is already stored with other bytes.'],
  parts_incomplete: [409, 'conflict', 'Some parts have not been sent.'],
  stage_limit: [409, 'conflict', 'The artifact has too many stages.'],
  state_conflict: [409, 'conflict', 'The state of the object does not allow this.'],
  mirror_read_only: [409, 'conflict', 'A mirror takes no writes.'],
  integrity_mismatch: [422, 'integrity_mismatch', 'The length or SHA-256 is not the declared one.'],
  login_attempts: [429, 'rate_limited', 'Too many sign-in attempts.'],
  registration_attempts: [429, 'rate_limited', 'Too many registrations.'],
  password_attempts: [429, 'rate_limited', 'Too many password attempts.'],
  internal: [500, 'internal', 'The server failed. Its log has the cause under this request id.'],
  busy: [503, 'busy', 'The server is busy.'],
  request_limit: [503, 'busy', 'The server has too many requests at once.'],
  unavailable: [503, 'unavailable', 'The server is not available.'],
  storage_quota: [507, 'capacity_exceeded', 'The repository is over its quota.'],
  storage_full: [507, 'capacity_exceeded', 'The disk is full.'],
  catalog_limit: [507, 'capacity_exceeded', 'The installation is at its capacity.'],
  account_limit: [507, 'capacity_exceeded', 'There are too many accounts.'],
  group_limit: [507, 'capacity_exceeded', 'There are too many groups.'],
  membership_limit: [507, 'capacity_exceeded', 'There are too many group memberships.'],
  grant_limit: [507, 'capacity_exceeded', 'There are too many grants.'],
  key_limit: [507, 'capacity_exceeded', 'The account has too many keys.'],
  token_limit: [507, 'capacity_exceeded', 'There are too many live tokens or links.'],
  delegation_limit: [507, 'capacity_exceeded', 'The key has too many delegations.'],
  queue_full: [507, 'capacity_exceeded', 'Too many jobs are waiting.'],
  transfer_limit: [507, 'capacity_exceeded', 'There are too many open transfers.'],
} as const;

export type Failure = keyof typeof FAILURES;

export const MAX_ERROR_DETAILS = 16;

export const ErrorDetail = Type.Object({
  field: Type.String({ description: 'A JSON Pointer into the body, or the name of a parameter.' }),
  problem: Enum(['required', 'unknown_field', 'type', 'format', 'length', 'range', 'invalid']),
});
export type ErrorDetail = Static<typeof ErrorDetail>;

export const ErrorEnvelope = Type.Object({
  code: Type.String(),
  message: Type.String({ maxLength: 1024 }),
  requestId: Type.String(),
  reason: Type.Optional(Type.String()),
  details: Type.Optional(Type.Array(ErrorDetail, { maxItems: MAX_ERROR_DETAILS })),
  retryAfterSeconds: Type.Optional(Type.Integer()),
});
export type ErrorEnvelope = Static<typeof ErrorEnvelope>;
