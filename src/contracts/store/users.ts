import { Type } from '@sinclair/typebox';
import type { Static } from '@sinclair/typebox';
import { Defaulted, Enum, NoBody, Nullable, Strict } from '../operation.js';
import { CredentialKind, GrantLevel } from './access.js';
import { Password, Token, User } from './auth.js';
import { declareOperations, V1 } from './declare.js';
import type { ServiceAction } from './service-accounts.js';
import {
  AccountName,
  Id,
  JsonObject,
  Limit,
  Page,
  paged,
  pagedOnRequest,
  RepositoryName,
  Sequence,
  Time,
} from './values.js';

const GroupName = Type.String({ ...AccountName, minLength: 2 });

export const Group = Type.Object({
  id: Id,
  name: GroupName,
  members: Type.Array(Id),
  grants: Type.Array(Type.Object({ repository: RepositoryName, access: GrantLevel })),
});
export type Group = Static<typeof Group>;

export type SecurityAction =
  | 'access.deny'
  | `auth.${'login' | 'logout' | 'register' | 'password.change'}`
  | `user.${'create' | 'enable' | 'disable' | 'password.reset'}`
  | `group.${'create' | 'member.add' | 'member.remove' | 'grant.set' | 'grant.remove'}`
  | `${'token' | 'link'}.${'create' | 'revoke'}`
  | 'repository.create'
  | ServiceAction;

export const SecurityEvent = Type.Object({
  id: Sequence,
  occurredAt: Time,
  actor: Nullable(Type.String()),
  credential: Nullable(CredentialKind),
  clientIp: Nullable(Type.String()),
  action: Type.String(),
  target: Nullable(Type.String()),
  outcome: Enum(['success', 'failure', 'denied']),
  code: Nullable(Type.String()),
  details: JsonObject,
});
export type SecurityEvent = Static<typeof SecurityEvent>;

export const userOperations = declareOperations('administration', {
  listUsers: {
    summary: 'List users by name.',
    method: 'GET',
    path: `${V1}/users`,
    access: { kind: 'admin' },
    retry: 'read',
    query: Type.Object(pagedOnRequest),
    responses: { 200: Page(User) },
  },
  createUser: {
    summary: 'Create a user.',
    method: 'POST',
    path: `${V1}/users`,
    access: { kind: 'admin' },
    retry: 'never-automatic',
    body: Strict({
      name: AccountName,
      password: Password,
      administrator: Defaulted(Type.Boolean(), false),
    }),
    responses: { 201: User },
  },
  updateUser: {
    summary: 'Enable or disable a user, or reset their password.',
    method: 'PATCH',
    path: `${V1}/users/{id}`,
    access: { kind: 'admin' },
    retry: 'never-automatic',
    body: Strict({ enabled: Type.Optional(Type.Boolean()), password: Type.Optional(Password) }),
    responses: { 200: User },
  },
  listAccountTokens: {
    summary: "List a user's personal tokens.",
    method: 'GET',
    path: `${V1}/users/{id}/tokens`,
    access: { kind: 'admin' },
    retry: 'read',
    query: Type.Object({ ...paged, limit: Limit(100) }),
    responses: { 200: Page(Token) },
  },
  revokeAccountToken: {
    summary: "Revoke a user's personal token.",
    method: 'DELETE',
    path: `${V1}/users/{id}/tokens/{tokenId}`,
    access: { kind: 'admin' },
    retry: 'idempotent',
    responses: { 204: NoBody },
  },
  listAccessGroups: {
    summary: 'List groups with their members and grants.',
    method: 'GET',
    path: `${V1}/access-groups`,
    access: { kind: 'admin' },
    retry: 'read',
    query: Type.Object(pagedOnRequest),
    responses: { 200: Page(Group) },
  },
  createAccessGroup: {
    summary: 'Create a group.',
    method: 'POST',
    path: `${V1}/access-groups`,
    access: { kind: 'admin' },
    retry: 'never-automatic',
    body: Strict({ name: GroupName }),
    responses: { 201: Group },
  },
  addGroupMember: {
    summary: 'Add a user to a group.',
    method: 'PUT',
    path: `${V1}/access-groups/{id}/members/{userId}`,
    access: { kind: 'admin' },
    retry: 'idempotent',
    responses: { 204: NoBody },
  },
  removeGroupMember: {
    summary: 'Remove a user from a group.',
    method: 'DELETE',
    path: `${V1}/access-groups/{id}/members/{userId}`,
    access: { kind: 'admin' },
    retry: 'idempotent',
    responses: { 204: NoBody },
  },
  setGroupGrant: {
    summary: 'Let a group read, write or manage a repository.',
    method: 'PUT',
    path: `${V1}/access-groups/{id}/grants/{repository}`,
    access: { kind: 'admin' },
    retry: 'idempotent',
    body: Strict({ access: GrantLevel }),
    responses: { 204: NoBody },
  },
  removeGroupGrant: {
    summary: "Withdraw a group's grant on a repository.",
    method: 'DELETE',
    path: `${V1}/access-groups/{id}/grants/{repository}`,
    access: { kind: 'admin' },
    retry: 'idempotent',
    responses: { 204: NoBody },
  },
  listSecurityAudit: {
    summary: 'List security events, newest first.',
    method: 'GET',
    path: `${V1}/security/audit`,
    access: { kind: 'admin' },
    retry: 'read',
    query: Type.Object({ ...paged, after: Type.Optional(Sequence) }),
    responses: { 200: Page(SecurityEvent) },
  },
});
