import type { AccessRule, RepositoryAction } from '../../contracts/store/access.js';
import type { Failure } from '../../contracts/store/errors.js';
import { StoreError } from '../errors.js';
import type { Caller } from './caller.js';

function holds(caller: Caller, repository: string, actions: readonly RepositoryAction[]): boolean {
  const held = caller.rights.get(repository);
  return held !== undefined && actions.every((action) => held.has(action));
}

function refusalOf(
  caller: Caller,
  rule: AccessRule,
  params: Record<string, unknown>,
): Failure | undefined {
  const unless = (allowed: boolean, failure: Failure): Failure | undefined =>
    allowed ? undefined : failure;

  switch (rule.kind) {
    case 'public':
    case 'any':
    case 'repository-list':
    case 'own-job':
      return undefined;
    case 'repository': {
      const allowed = holds(caller, params.repository as string, rule.actions);
      return unless(allowed, rule.hidden ? 'not_found' : 'permission_missing');
    }
    case 'session':
      return unless(caller.credential === 'session', 'session_required');
    case 'admin':
    case 'system':
      return unless(caller.administrator, 'administrator_required');
    case 'bootstrap':
    case 'delegated':
      return unless(caller.serviceAdministrator, 'permission_missing');
    case 'issued-key':
      return unless(caller.credential === 'service-key', 'permission_missing');
    case 'own-key': {
      const own = caller.credential === 'service-key' && caller.credentialId === params.id;
      return unless(own || caller.serviceAdministrator, 'permission_missing');
    }
  }
}

/** Decides all that the caller and the path can settle. A rule's comment says what is left. */
export function authorize(caller: Caller, rule: AccessRule, params: Record<string, unknown>): void {
  const refusal = refusalOf(caller, rule, params);
  if (refusal) throw new StoreError(refusal);
}
