// The actions that a credential can hold, and the rules that operations ask of it.
import { Type } from '@sinclair/typebox';
import type { Static } from '@sinclair/typebox';
import { Enum, Strict } from '../operation.js';
import { RepositoryName } from './values.js';

const READ = [
  'repository.read',
  'artifact.read',
  'artifact.list',
  'content.read',
  'package.read',
  'asset.read',
  'annotation.read',
] as const;

const WRITE = [
  ...READ,
  'upload.create',
  'upload.read',
  'upload.write',
  'upload.complete',
  'upload.cancel',
  'job.read',
  'package.publish',
  'asset.write',
  'asset.restore',
  'annotation.write',
  'reference.write',
  'artifact.promote',
  'audit.read',
] as const;

const MANAGE = [
  ...WRITE,
  'artifact.delete',
  'storage.read',
  'storage.manage',
  'diagnostics.read',
] as const;

export const ACTIONS_OF_GRANT = { read: READ, write: WRITE, manage: MANAGE };

export const GrantLevel = Enum(['read', 'write', 'manage']);
export type GrantLevel = Static<typeof GrantLevel>;

export const RepositoryAction = Enum(MANAGE);
export type RepositoryAction = Static<typeof RepositoryAction>;

export const DelegatedAction = Enum([
  'service-account.read',
  'service-account.manage',
  'policy.read',
  'policy.manage',
  'credential.read',
  'credential.manage',
  'service-audit.read',
]);
export type DelegatedAction = Static<typeof DelegatedAction>;

/** The actions that change nothing, which are all that a read-only token keeps. */
export const READING_ACTIONS: readonly RepositoryAction[] = [
  ...READ,
  'upload.read',
  'job.read',
  'audit.read',
  'storage.read',
  'diagnostics.read',
];

export const CredentialKind = Enum(['session', 'personal-token', 'service-key', 'file-key']);
export type CredentialKind = Static<typeof CredentialKind>;

export const Binding = Strict({
  resource: Strict({ kind: Enum(['repository']), id: RepositoryName }),
  actions: Type.Array(RepositoryAction, { minItems: 1, uniqueItems: true }),
});
export type Binding = Static<typeof Binding>;
export const Bindings = Type.Array(Binding, { maxItems: 64 });

/** Every listed action, on the repository in the path. */
export interface RepositoryRule {
  readonly kind: 'repository';
  readonly actions: readonly RepositoryAction[];
  /** Only the account that created this object sees it. The handler answers others 404. */
  readonly own?: 'upload' | 'reference';
  /** A download link in `?token=` may stand in for a credential. */
  readonly link?: true;
  /** A caller without the actions gets 404, not 403. */
  readonly hidden?: true;
}

export type AccessRule =
  | { readonly kind: 'public' }
  /** Any valid credential. */
  | { readonly kind: 'any' }
  /** A password sign-in. */
  | { readonly kind: 'session' }
  /** An administrator's sign-in, or a file key flagged `administrator`. */
  | { readonly kind: 'admin' }
  /** An administrator's sign-in, or a file key flagged `serviceAdministrator`. */
  | { readonly kind: 'bootstrap' }
  /** A service key, even one that is still pending. */
  | { readonly kind: 'issued-key' }
  /** `bootstrap`, or the service key whose id is in the path. */
  | { readonly kind: 'own-key' }
  /** An installation-wide action, which administrators hold. */
  | { readonly kind: 'system'; readonly action: 'backup.read' | 'backup.manage' }
  /** `bootstrap`, or a delegation on the account in the path, on its key, or on each one listed. */
  | {
      readonly kind: 'delegated';
      readonly action: DelegatedAction;
      readonly target: 'account' | 'key' | 'list';
    }
  /** The handler lists only the repositories where the caller holds the actions. */
  | { readonly kind: 'repository-list'; readonly actions: readonly RepositoryAction[] }
  /** The handler finds the caller's own job, then asks for the actions on its repository. */
  | { readonly kind: 'own-job'; readonly actions: readonly RepositoryAction[] }
  | RepositoryRule;

export function may(...actions: RepositoryAction[]): RepositoryRule {
  return { kind: 'repository', actions };
}
