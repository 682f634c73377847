import { storeApi } from '../../contracts/store/api.js';
import type { Principal } from '../../contracts/store/auth.js';
import type { StoreContext } from '../context.js';
import { handle } from '../http/handle.js';
import type { StoreRoute } from '../http/handle.js';
import type { Caller } from './caller.js';
import { signIn, signOut } from './sessions.js';

/** The action that stands for each coarse permission. */
const TELLING_ACTION = { read: 'content.read', write: 'upload.create' } as const;

function toPrincipal({ id, administrator, credential, rights }: Caller): Principal {
  const grants = [...rights.keys()].sort().map((repository) => ({
    repository,
    permissions: (['read', 'write'] as const).filter((permission) =>
      rights.get(repository)!.has(TELLING_ACTION[permission]),
    ),
  }));
  return { id, administrator, credential, grants };
}

export function sessionRoutes(context: StoreContext): StoreRoute[] {
  return [
    handle(storeApi.login, ({ body }) => signIn(context, body.name, body.password)),
    handle(storeApi.logout, ({ caller }) => signOut(context, caller)),
    handle(storeApi.getCurrentPrincipal, ({ caller }) => toPrincipal(caller)),
  ];
}
