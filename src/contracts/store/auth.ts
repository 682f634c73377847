import { Type } from '@sinclair/typebox';
import type { Static } from '@sinclair/typebox';
import { Defaulted, Enum, NoBody, Nullable, Strict } from '../operation.js';
import { Binding, CredentialKind } from './access.js';
import { declareOperations, V1 } from './declare.js';
import { AccountName, Id, Limit, Page, paged, RepositoryName, Text, Time } from './values.js';

export const Password = Type.String({ minLength: 12, maxLength: 128 });

// Looser than the rules for new accounts, so that a mistyped one is simply a wrong one.
const TypedName = Text(1, 64);
const TypedPassword = Type.String({ minLength: 1, maxLength: 128 });

export const TokenScope = Enum(['read', 'read-write']);
export type TokenScope = Static<typeof TokenScope>;

export const User = Type.Object({
  id: Id,
  name: AccountName,
  administrator: Type.Boolean(),
  enabled: Type.Boolean(),
});
export type User = Static<typeof User>;

export const SignIn = Type.Object({ token: Type.String(), expiresAt: Time, account: User });
export type SignIn = Static<typeof SignIn>;

export const Principal = Type.Object({
  id: Type.String(),
  administrator: Type.Boolean(),
  credential: CredentialKind,
  tokenScope: Type.Optional(TokenScope),
  grants: Type.Array(
    Type.Object({ repository: RepositoryName, permissions: Type.Array(Enum(['read', 'write'])) }),
  ),
});
export type Principal = Static<typeof Principal>;

export const Permissions = Type.Object({
  id: Type.String(),
  profile: Enum(['managed', 'legacy']),
  credentialId: Nullable(Type.String()),
  bindings: Type.Array(Binding),
  serviceAdministration: Type.Boolean(),
});
export type Permissions = Static<typeof Permissions>;

export const Token = Type.Object({
  id: Id,
  name: Type.String(),
  prefix: Type.String(),
  scope: TokenScope,
  createdAt: Time,
  expiresAt: Nullable(Time),
  lastUsedAt: Nullable(Time),
  revoked: Type.Boolean(),
});
export type Token = Static<typeof Token>;

export const authOperations = declareOperations('identity', {
  getAuthOptions: {
    summary: 'Read whether people may register themselves.',
    method: 'GET',
    path: `${V1}/auth/options`,
    access: { kind: 'public' },
    retry: 'read',
    responses: { 200: Type.Object({ selfRegistration: Type.Boolean() }) },
  },
  login: {
    summary: 'Sign in with a name and a password.',
    method: 'POST',
    path: `${V1}/auth/login`,
    access: { kind: 'public' },
    retry: 'never-automatic',
    body: Strict({ name: TypedName, password: TypedPassword }),
    responses: { 200: SignIn },
  },
  registerAccount: {
    summary: 'Create an account with no rights, and sign in.',
    method: 'POST',
    path: `${V1}/auth/register`,
    access: { kind: 'public' },
    retry: 'never-automatic',
    body: Strict({ name: AccountName, password: Password }),
    responses: { 201: SignIn },
  },
  logout: {
    summary: 'End the calling sign-in. Other credentials are unaffected.',
    method: 'POST',
    path: `${V1}/auth/logout`,
    access: { kind: 'any' },
    retry: 'idempotent',
    responses: { 204: NoBody },
  },
  changeOwnPassword: {
    summary: "Change the caller's password, ending all their sign-ins and tokens.",
    method: 'POST',
    path: `${V1}/auth/password`,
    access: { kind: 'session' },
    retry: 'never-automatic',
    body: Strict({ currentPassword: TypedPassword, newPassword: Password }),
    responses: { 204: NoBody },
  },
  getCurrentPrincipal: {
    summary: 'Read who the caller is.',
    method: 'GET',
    path: `${V1}/auth/me`,
    access: { kind: 'any' },
    retry: 'read',
    responses: { 200: Principal },
  },
  getOwnPermissions: {
    summary: "Read the caller's actions on each repository.",
    method: 'GET',
    path: `${V1}/auth/permissions`,
    access: { kind: 'any' },
    retry: 'read',
    responses: { 200: Permissions },
  },
  listUserTokens: {
    summary: "List the caller's personal tokens, live ones first.",
    method: 'GET',
    path: `${V1}/auth/tokens`,
    access: { kind: 'session' },
    retry: 'read',
    query: Type.Object({ ...paged, limit: Limit(100) }),
    responses: { 200: Page(Token) },
  },
  createUserToken: {
    summary: 'Create a personal token. Its secret is shown once.',
    method: 'POST',
    path: `${V1}/auth/tokens`,
    access: { kind: 'session' },
    retry: 'never-automatic',
    body: Strict({
      name: Text(1, 64),
      scope: Defaulted(TokenScope, 'read-write'),
      expiresAt: Type.Optional(Time),
    }),
    responses: { 201: Type.Object({ ...Token.properties, token: Type.String() }) },
  },
  revokeUserToken: {
    summary: "Revoke one of the caller's personal tokens.",
    method: 'DELETE',
    path: `${V1}/auth/tokens/{id}`,
    access: { kind: 'session' },
    retry: 'idempotent',
    responses: { 204: NoBody },
  },
  activateServiceKey: {
    summary: 'Activate the calling service key.',
    method: 'POST',
    path: `${V1}/auth/activate-key`,
    access: { kind: 'issued-key' },
    retry: 'idempotent',
    responses: { 204: NoBody },
  },
});
