import type { DelegatedAction, RepositoryAction } from '../../contracts/store/access.js';
import type { StoreOperation } from '../../contracts/store/declare.js';
import type { Failure } from '../../contracts/store/errors.js';
import { StoreError } from '../errors.js';
import type { Caller } from './caller.js';
import { includes } from './rights.js';

type Params = Record<string, unknown>;

export function holds(
  caller: Caller,
  repository: string,
  actions: readonly RepositoryAction[],
): boolean {
  return includes(caller.rights, repository, actions);
}

function unless(allowed: boolean, failure: Failure): Failure | undefined {
  return allowed ? undefined : failure;
}

/** What the credential is barred from, whatever its account may do. */
function restrictionOf(
  { pending, link, tokenScope }: Caller,
  { id, access, retry }: StoreOperation,
  params: Params,
): Failure | undefined {
  if (pending) return unless(access.kind === 'issued-key', 'credential_invalid');
  if (link) {
    const own = link.repository === params.repository && link.artifactId === params.id;
    return unless(own, 'credential_invalid');
  }
  return unless(tokenScope !== 'read' || retry === 'read' || id === 'logout', 'read_only_token');
}

function refusalOnAccount(
  caller: Caller,
  accountId: string,
  action: DelegatedAction,
): Failure | undefined {
  if (caller.serviceAdministrator) return undefined;
  const mandate = caller.mandates?.get(accountId);
  return mandate ? unless(mandate.actions.includes(action), 'permission_missing') : 'not_found';
}

function refusalOf(caller: Caller, operation: StoreOperation, params: Params): Failure | undefined {
  const rule = operation.access;
  if (rule.kind === 'public') return undefined;
  const restriction = restrictionOf(caller, operation, params);
  if (restriction) return restriction;

  const isServiceKey = caller.credential === 'service-key';
  switch (rule.kind) {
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
      return unless(caller.serviceAdministrator, 'permission_missing');
    case 'delegated':
      if (!isServiceKey) return unless(caller.serviceAdministrator, 'permission_missing');
      if (rule.target !== 'account') return undefined;
      return refusalOnAccount(caller, params.id as string, rule.action);
    case 'issued-key':
      return unless(isServiceKey, 'permission_missing');
    case 'own-key': {
      const own = isServiceKey && caller.credentialId === params.id;
      return unless(own || caller.serviceAdministrator, 'permission_missing');
    }
  }
}

/** Decides all that the caller and the path can settle. A rule's comment says what is left. */
export function authorize(caller: Caller, operation: StoreOperation, params: Params): void {
  const refusal = refusalOf(caller, operation, params);
  if (refusal) throw new StoreError(refusal);
}

/** What is left of a `delegated` rule once the handler knows which account is meant. */
export function authorizeOnAccount(
  caller: Caller,
  accountId: string,
  action: DelegatedAction,
): void {
  const refusal = refusalOnAccount(caller, accountId, action);
  if (refusal) throw new StoreError(refusal);
}

/**
 * Whether there can be an object on which the caller would be allowed the operation. Without
 * `repository`, this is false for every operation that acts in one.
 */
export function mayCall(caller: Caller, operation: StoreOperation, repository?: string): boolean {
  const rule = operation.access;
  const allowedOn = (id: string): boolean => !refusalOf(caller, operation, { repository, id });
  if (rule.kind === 'own-job') {
    return repository !== undefined && holds(caller, repository, rule.actions);
  }
  if (rule.kind === 'delegated' && rule.target !== 'list' && caller.mandates) {
    return [...caller.mandates].some(
      ([accountId, { actions }]) => actions.includes(rule.action) && allowedOn(accountId),
    );
  }
  return allowedOn(caller.credentialId);
}
