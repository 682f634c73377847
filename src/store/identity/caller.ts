import type { Binding, CredentialKind, DelegatedAction } from '../../contracts/store/access.js';
import type { TokenScope } from '../../contracts/store/auth.js';
import type { Rights } from './rights.js';

/** What a service key may do to another account. */
export interface Mandate {
  readonly actions: readonly DelegatedAction[];
  readonly ceiling: readonly Binding[];
}

/** Who stands behind a credential. It is cached and shared between requests. */
export interface Caller {
  /** The id of the user, service account or file key. */
  readonly id: string;
  /** Owns uploads and jobs, and is the same for every credential of an account: `user:ID`. */
  readonly owner: string;
  /** The name in audits and logs: `user:NAME`. */
  readonly actor: string;
  readonly credential: CredentialKind;
  /** Which one of the account's credentials this is. */
  readonly credentialId: string;
  /** Finds the credential again: see `Authenticator.refresh`. */
  readonly secretHash: string;
  /** In epoch milliseconds, or `Infinity`. */
  readonly expiresAt: number;
  readonly administrator: boolean;
  readonly serviceAdministrator: boolean;
  readonly rights: Rights;
  /** Of a personal token. */
  readonly tokenScope?: TokenScope;
  /** Whether this is a service key that has yet to be activated. */
  readonly pending?: boolean;
  /** Of a service key, by the id of the account that each is for. */
  readonly mandates?: ReadonlyMap<string, Mandate>;
  /** Of a download link: the one artifact that it opens. */
  readonly link?: { readonly repository: string; readonly artifactId: string };
}
