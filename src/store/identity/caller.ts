import { ACTIONS_OF_GRANT } from '../../contracts/store/access.js';
import type { CredentialKind, GrantLevel, RepositoryAction } from '../../contracts/store/access.js';

/** The actions held, by repository. */
export type Rights = ReadonlyMap<string, ReadonlySet<RepositoryAction>>;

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
  /** In epoch milliseconds, or `Infinity`. */
  readonly expiresAt: number;
  readonly administrator: boolean;
  readonly serviceAdministrator: boolean;
  readonly rights: Rights;
}

export function rightsOfGrants(
  grants: Iterable<{ repository: string; level: GrantLevel }>,
): Rights {
  const rights = new Map<string, Set<RepositoryAction>>();
  for (const { repository, level } of grants) {
    rights.set(
      repository,
      new Set([...(rights.get(repository) ?? []), ...ACTIONS_OF_GRANT[level]]),
    );
  }
  return rights;
}
