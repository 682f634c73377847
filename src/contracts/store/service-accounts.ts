import { Type } from '@sinclair/typebox';
import type { Static } from '@sinclair/typebox';
import { Enum, NoBody, Nullable, Strict } from '../operation.js';
import { Binding, Bindings, DelegatedAction } from './access.js';
import { declareOperations, V1 } from './declare.js';
import {
  AccountName,
  ExpectedRevision,
  Id,
  IdempotencyHeaders,
  Page,
  pagedById,
  pagedBySequence,
  pagedOnRequest,
  Revision,
  Sequence,
  Time,
} from './values.js';

export const ServiceAccount = Type.Object({
  id: Id,
  name: AccountName,
  enabled: Type.Boolean(),
  revision: Revision,
  bindings: Bindings,
  createdAt: Time,
});
export type ServiceAccount = Static<typeof ServiceAccount>;

export const ServiceKey = Type.Object({
  id: Id,
  accountId: Id,
  name: AccountName,
  state: Enum(['pending', 'active', 'revoked']),
  bindings: Bindings,
  createdAt: Time,
  expiresAt: Time,
  activationExpiresAt: Time,
  rotatedFrom: Nullable(Id),
});
export type ServiceKey = Static<typeof ServiceKey>;

const Ceiling = Type.Array(Binding, { maxItems: 16 });

export const Delegation = Type.Object({
  keyId: Id,
  targetAccountId: Id,
  enabled: Type.Boolean(),
  revision: Revision,
  actions: Type.Array(DelegatedAction),
  ceiling: Ceiling,
});
export type Delegation = Static<typeof Delegation>;

export type ServiceAction =
  | `service.${'create' | 'enable' | 'disable' | 'policy.set'}`
  | `key.${'issue' | 'rotate' | 'activate' | 'revoke'}`
  | `delegation.${'set' | 'remove'}`;

export const ServiceEvent = Type.Object({
  sequence: Sequence,
  actor: Type.String(),
  action: Type.String(),
  accountId: Id,
  keyId: Nullable(Id),
  occurredAt: Time,
});
export type ServiceEvent = Static<typeof ServiceEvent>;

const NewKey = Strict({ name: AccountName, bindings: Bindings, expiresAt: Type.Optional(Time) });

/** A repeated request gets 200, and no secret. */
const issuedKey = {
  201: Type.Object({ key: ServiceKey, secret: Type.String() }),
  200: Type.Object({ key: ServiceKey }),
};

export const serviceAccountOperations = declareOperations('administration', {
  listServiceAccounts: {
    summary: 'List the service accounts that the caller can see.',
    method: 'GET',
    path: `${V1}/service-accounts`,
    access: { kind: 'delegated', action: 'service-account.read', target: 'list' },
    retry: 'read',
    query: Type.Object(pagedById),
    responses: { 200: Page(ServiceAccount) },
  },
  createServiceAccount: {
    summary: 'Create a service account.',
    method: 'POST',
    path: `${V1}/service-accounts`,
    access: { kind: 'bootstrap' },
    retry: 'never-automatic',
    body: Strict({ name: AccountName, bindings: Bindings }),
    responses: { 201: ServiceAccount },
  },
  getServiceAccount: {
    summary: 'Read a service account.',
    method: 'GET',
    path: `${V1}/service-accounts/{id}`,
    access: { kind: 'delegated', action: 'service-account.read', target: 'account' },
    retry: 'read',
    responses: { 200: ServiceAccount },
  },
  updateServiceAccount: {
    summary: 'Enable or disable a service account.',
    method: 'PATCH',
    path: `${V1}/service-accounts/{id}`,
    access: { kind: 'delegated', action: 'service-account.manage', target: 'account' },
    retry: 'compare-and-swap',
    body: Strict({ expectedRevision: ExpectedRevision, enabled: Type.Boolean() }),
    responses: { 200: ServiceAccount },
  },
  getServicePolicy: {
    summary: "Read the most that an account's keys may do.",
    method: 'GET',
    path: `${V1}/service-accounts/{id}/policy`,
    access: { kind: 'delegated', action: 'policy.read', target: 'account' },
    retry: 'read',
    responses: { 200: ServiceAccount },
  },
  setServicePolicy: {
    summary: "Replace the most that an account's keys may do.",
    method: 'PUT',
    path: `${V1}/service-accounts/{id}/policy`,
    access: { kind: 'delegated', action: 'policy.manage', target: 'account' },
    retry: 'compare-and-swap',
    body: Strict({ expectedRevision: ExpectedRevision, bindings: Bindings }),
    responses: { 200: ServiceAccount },
  },
  listServiceKeys: {
    summary: "List an account's keys.",
    method: 'GET',
    path: `${V1}/service-accounts/{id}/keys`,
    access: { kind: 'delegated', action: 'credential.read', target: 'account' },
    retry: 'read',
    query: Type.Object(pagedById),
    responses: { 200: Page(ServiceKey) },
  },
  issueServiceKey: {
    summary: 'Issue a pending key. Its secret is shown once.',
    method: 'POST',
    path: `${V1}/service-accounts/{id}/keys`,
    access: { kind: 'delegated', action: 'credential.manage', target: 'account' },
    retry: 'idempotency-key',
    headers: IdempotencyHeaders,
    body: NewKey,
    responses: issuedKey,
  },
  getServiceAudit: {
    summary: "List an account's events, oldest first.",
    method: 'GET',
    path: `${V1}/service-accounts/{id}/audit`,
    access: { kind: 'delegated', action: 'service-audit.read', target: 'account' },
    retry: 'read',
    query: Type.Object(pagedBySequence),
    responses: { 200: Page(ServiceEvent) },
  },
  getServiceKey: {
    summary: 'Read a key, without its secret.',
    method: 'GET',
    path: `${V1}/api-keys/{id}`,
    access: { kind: 'delegated', action: 'credential.read', target: 'key' },
    retry: 'read',
    responses: { 200: ServiceKey },
  },
  rotateServiceKey: {
    summary: 'Issue a pending successor to a key.',
    method: 'POST',
    path: `${V1}/api-keys/{id}/rotate`,
    access: { kind: 'delegated', action: 'credential.manage', target: 'key' },
    retry: 'idempotency-key',
    headers: IdempotencyHeaders,
    body: NewKey,
    responses: issuedKey,
  },
  revokeServiceKey: {
    summary: 'Revoke a key.',
    method: 'POST',
    path: `${V1}/api-keys/{id}/revoke`,
    access: { kind: 'delegated', action: 'credential.manage', target: 'key' },
    retry: 'idempotent',
    responses: { 204: NoBody },
  },
  listServiceDelegations: {
    summary: "List a key's delegations, disabled ones included.",
    method: 'GET',
    path: `${V1}/api-keys/{id}/delegations`,
    access: { kind: 'own-key' },
    retry: 'read',
    query: Type.Object(pagedOnRequest),
    responses: { 200: Page(Delegation) },
  },
  setServiceDelegation: {
    summary: 'Let a key administer another account, up to a ceiling.',
    method: 'PUT',
    path: `${V1}/api-keys/{id}/delegations/{accountId}`,
    access: { kind: 'bootstrap' },
    retry: 'compare-and-swap',
    body: Strict({
      expectedRevision: ExpectedRevision,
      actions: Type.Array(DelegatedAction, { minItems: 1, uniqueItems: true }),
      ceiling: Ceiling,
    }),
    responses: { 200: Delegation },
  },
  removeServiceDelegation: {
    summary: 'Withdraw a delegation.',
    method: 'DELETE',
    path: `${V1}/api-keys/{id}/delegations/{accountId}`,
    access: { kind: 'bootstrap' },
    retry: 'compare-and-swap',
    body: Strict({ expectedRevision: ExpectedRevision }),
    responses: { 200: Delegation },
  },
});
