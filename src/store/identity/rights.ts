import { ACTIONS_OF_GRANT } from '../../contracts/store/access.js';
import type { Binding, GrantLevel, RepositoryAction } from '../../contracts/store/access.js';

/** The actions held, by repository. No set is empty. */
export type Rights = ReadonlyMap<string, ReadonlySet<RepositoryAction>>;

function merge(entries: [string, readonly RepositoryAction[]][]): Rights {
  const rights = new Map<string, Set<RepositoryAction>>();
  for (const [repository, actions] of entries) {
    if (actions.length === 0) continue;
    rights.set(repository, new Set([...(rights.get(repository) ?? []), ...actions]));
  }
  return rights;
}

export function rightsOfGrants(grants: { repository: string; level: GrantLevel }[]): Rights {
  return merge(grants.map(({ repository, level }) => [repository, ACTIONS_OF_GRANT[level]]));
}

export function rightsOfBindings(bindings: readonly Binding[]): Rights {
  return merge(bindings.map(({ resource, actions }) => [resource.id, actions]));
}

export function narrow(
  rights: Rights,
  keep: (repository: string, action: RepositoryAction) => boolean,
): Rights {
  return merge(
    [...rights].map(([repository, actions]) => [
      repository,
      [...actions].filter((action) => keep(repository, action)),
    ]),
  );
}

export function includes(
  rights: Rights,
  repository: string,
  actions: readonly RepositoryAction[],
): boolean {
  const held = rights.get(repository);
  return held !== undefined && actions.every((action) => held.has(action));
}

/** The position of the first binding that asks for more than `limit`, or -1. */
export function firstExcess(bindings: readonly Binding[], limit: readonly Binding[]): number {
  const allowed = rightsOfBindings(limit);
  return bindings.findIndex(({ resource, actions }) => !includes(allowed, resource.id, actions));
}

/** One binding for each repository, all in order, so equal rights give equal lists. */
export function toBindings(rights: Rights): Binding[] {
  return [...rights.keys()].sort().map((id) => ({
    resource: { kind: 'repository', id },
    actions: [...rights.get(id)!].sort(),
  }));
}
