import { storeApi } from '../../contracts/store/api.js';
import type { StoreContext } from '../context.js';
import { handle } from '../http/handle.js';
import type { StoreRoute } from '../http/handle.js';
import { pageOfList } from '../http/paging.js';
import { changeAs, changeHandler } from './change.js';
import {
  addMember,
  insertGroup,
  listGroups,
  removeGrant,
  removeMember,
  setGrant,
} from './groups.js';
import { hashPassword } from './passwords.js';
import { listSecurityEvents } from './security-audit.js';
import { listTokens, revokeToken } from './tokens.js';
import { actorOfUser, insertUser, toUser, updateUser } from './users.js';

export function userRoutes(context: StoreContext): StoreRoute[] {
  const db = context.database.read;
  const handleChange = changeHandler(context);
  return [
    handle(storeApi.listUsers, async ({ query }) => {
      const users = await db.selectFrom('users').selectAll().execute();
      const { items, next } = pageOfList(users, query, ['users'], ({ nameKey }) => nameKey);
      return { items: items.map(toUser), next };
    }),

    handle(storeApi.createUser, async (call) => {
      const { name, password, administrator } = call.body;
      const passwordHash = await hashPassword(password);
      return changeAs(context, call, async ({ tx, record }) => {
        const user = await insertUser(tx, { name, passwordHash, administrator });
        await record('user.create', actorOfUser(user), { administrator });
        return toUser(user);
      });
    }),

    handle(storeApi.updateUser, async (call) => {
      const { enabled, password } = call.body;
      const update = { enabled, passwordHash: password && (await hashPassword(password)) };
      return changeAs(context, call, (change) => updateUser(change, call.params.id, update));
    }),

    handle(storeApi.listAccountTokens, ({ params, query }) =>
      listTokens(context, params.id, query),
    ),
    handleChange(storeApi.revokeAccountToken, (change, { params }) =>
      revokeToken(change, params.id, params.tokenId),
    ),

    handle(storeApi.listAccessGroups, ({ query }) => listGroups(db, query)),
    handleChange(storeApi.createAccessGroup, async ({ tx, record }, { body }) => {
      const group = await insertGroup(tx, body.name);
      await record('group.create', `group:${group.name}`);
      return group;
    }),
    handleChange(storeApi.addGroupMember, (change, { params }) =>
      addMember(change, { groupId: params.id, userId: params.userId }),
    ),
    handleChange(storeApi.removeGroupMember, (change, { params }) =>
      removeMember(change, { groupId: params.id, userId: params.userId }),
    ),
    handleChange(storeApi.setGroupGrant, (change, { params, body }) =>
      setGrant(change, { groupId: params.id, repository: params.repository, level: body.access }),
    ),
    handleChange(storeApi.removeGroupGrant, (change, { params }) =>
      removeGrant(change, params.id, params.repository),
    ),

    handle(storeApi.listSecurityAudit, async ({ query }) => {
      await context.notes.written();
      return listSecurityEvents(db, query);
    }),
  ];
}
