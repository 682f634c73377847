import { storeApi } from '../../contracts/store/api.js';
import type { Repository } from '../../contracts/store/repositories.js';
import type { StoreContext } from '../context.js';
import { found, StoreError } from '../errors.js';
import { handle } from '../http/handle.js';
import type { StoreRoute } from '../http/handle.js';
import { pageOfList } from '../http/paging.js';
import { holds } from './authorizer.js';
import type { Caller } from './caller.js';
import { changeAs } from './change.js';
import type { Change } from './change.js';
import { OWNERS, setGrant } from './groups.js';

function toRepository({ rights }: Caller, id: string): Repository {
  return { id, formats: ['upack', 'assets'], permissions: [...(rights.get(id) ?? [])].sort() };
}

/** A repository that no group could reach would be invisible even to its creator. */
async function createRepository(change: Change, id: string, groupId?: string): Promise<void> {
  const { tx, record } = change;
  if (await tx.selectFrom('repositories').select('id').where('id', '=', id).executeTakeFirst()) {
    throw new StoreError('already_exists');
  }
  const owners = tx.selectFrom('groups').select('id').where('nameKey', '=', OWNERS);
  const manager = groupId ?? found(await owners.executeTakeFirst()).id;
  await record('repository.create', `repository:${id}`);
  await setGrant(change, { groupId: manager, repository: id, level: 'manage' });
}

export function repositoryRoutes(context: StoreContext): StoreRoute[] {
  return [
    handle(storeApi.listRepositories, ({ caller, query }) => {
      const { actions } = storeApi.listRepositories.access;
      const visible = [...caller.rights.keys()].filter((id) => holds(caller, id, actions));
      const { items, next } = pageOfList(visible, query, ['repositories'], (id) => id);
      return { items: items.map((id) => toRepository(caller, id)), next };
    }),

    handle(storeApi.getRepository, ({ caller, params }) => toRepository(caller, params.repository)),

    handle(storeApi.createRepository, (call) =>
      changeAs(context, call, async (change) => {
        await createRepository(change, call.body.id, call.body.groupId);
        const creator = await context.authenticator.refresh(change.tx, change.caller);
        return toRepository(creator, call.body.id);
      }),
    ),
  ];
}
