// An operation's access rule, in the words of the catalogue.
import type { Endpoint } from '../../base/http/openapi.js';
import type { AccessRule } from '../../contracts/store/access.js';
import type { StoreOperation } from '../../contracts/store/declare.js';
import type { ApiOperation } from '../../contracts/store/discovery.js';

const VISIBILITY: Record<AccessRule['kind'], ApiOperation['visibility']> = {
  public: 'public',
  any: 'authenticated',
  session: 'self',
  'issued-key': 'self',
  'own-key': 'self',
  repository: 'repository',
  'repository-list': 'repository',
  'own-job': 'owned-resource',
  delegated: 'delegated',
  bootstrap: 'bootstrap',
  admin: 'administrator',
  system: 'administrator',
};

function visibilityOf({ access, surface }: StoreOperation): ApiOperation['visibility'] {
  if (access.kind === 'any' && surface === 'identity') return 'self';
  if (access.kind === 'repository' && access.own) return 'owned-resource';
  return VISIBILITY[access.kind];
}

function actionsOf(access: AccessRule): string[] {
  if ('actions' in access) return [...access.actions];
  return 'action' in access ? [access.action] : [];
}

/** What only the real request can settle. */
function conditionsOf({ access, retry }: StoreOperation): ApiOperation['conditions'] {
  const conditions: ApiOperation['conditions'] = [];
  const inRepository = access.kind === 'repository';
  if (retry === 'compare-and-swap' || (inRepository && retry !== 'read')) {
    conditions.push('resource-state');
  }
  if (inRepository && access.own) conditions.push(`${access.own}-owner`);
  if (access.kind === 'own-job') conditions.push('job-owner');
  if (access.kind === 'own-key') conditions.push('own-key');
  if (access.kind === 'delegated') conditions.push('delegation-target-and-ceiling');
  return conditions;
}

export function describeEndpoint({
  operation,
  ...endpoint
}: Endpoint<StoreOperation>): ApiOperation {
  return {
    ...endpoint,
    surface: operation.surface,
    visibility: visibilityOf(operation),
    retry: operation.retry,
    requiredActions: actionsOf(operation.access),
    conditions: conditionsOf(operation),
  };
}
