import { ACTIONS_OF_GRANT, READING_ACTIONS } from '../../contracts/store/access.js';
import type { RepositoryAction } from '../../contracts/store/access.js';
import { storeApi } from '../../contracts/store/api.js';
import type { Permissions, Principal } from '../../contracts/store/auth.js';
import type { StoreContext } from '../context.js';
import { handle } from '../http/handle.js';
import type { StoreRoute } from '../http/handle.js';
import type { Caller } from './caller.js';
import { changeAs, changeHandler } from './change.js';
import { toBindings } from './rights.js';
import { changePassword, register, signIn, signOut } from './sessions.js';
import { createToken, listTokens, revokeToken } from './tokens.js';

/** A service key may hold any mix of actions, and one of a kind is enough to show that kind. */
function coarsely(actions: RepositoryAction[]): ('read' | 'write')[] {
  const reads = ACTIONS_OF_GRANT.read.some((action) => actions.includes(action));
  const writes = actions.some((action) => !READING_ACTIONS.includes(action));
  return (['read', 'write'] as const).filter((kind) => (kind === 'read' ? reads : writes));
}

function toPrincipal({ id, administrator, credential, tokenScope, rights }: Caller): Principal {
  const grants = toBindings(rights).map(({ resource, actions }) => ({
    repository: resource.id,
    permissions: coarsely(actions),
  }));
  return { id, administrator, credential, tokenScope, grants };
}

function toPermissions(caller: Caller): Permissions {
  const managed = caller.credential === 'service-key';
  return {
    id: caller.id,
    profile: managed ? 'managed' : 'legacy',
    credentialId: managed ? caller.credentialId : null,
    bindings: toBindings(caller.rights),
    serviceAdministration: caller.serviceAdministrator,
  };
}

export function authRoutes(context: StoreContext): StoreRoute[] {
  const selfRegistration = context.settings.allowRegistration;
  const handleChange = changeHandler(context);
  return [
    handle(storeApi.getAuthOptions, () => ({ selfRegistration })),
    handle(storeApi.login, ({ exchange, body }) => signIn(context, exchange.request.ip, body)),
    handle(storeApi.registerAccount, ({ exchange, body }) =>
      register(context, exchange.request.ip, body),
    ),
    handle(storeApi.logout, async (call) => {
      if (call.caller.credential === 'session') await changeAs(context, call, signOut);
    }),
    handle(storeApi.changeOwnPassword, (call) => changePassword(context, call, call.body)),

    handle(storeApi.getCurrentPrincipal, ({ caller }) => toPrincipal(caller)),
    handle(storeApi.getOwnPermissions, ({ caller }) => toPermissions(caller)),

    handle(storeApi.listUserTokens, ({ caller, query }) => listTokens(context, caller.id, query)),
    handleChange(storeApi.createUserToken, (change, { body }) => createToken(change, body)),
    handleChange(storeApi.revokeUserToken, (change, { caller, params }) =>
      revokeToken(change, caller.id, params.id),
    ),
  ];
}
