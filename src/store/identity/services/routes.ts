import { Answer } from '../../../base/http/api.js';
import { storeApi } from '../../../contracts/store/api.js';
import type { StoreContext } from '../../context.js';
import { handle } from '../../http/handle.js';
import type { StoreRoute } from '../../http/handle.js';
import { changeAs, changeHandler } from '../change.js';
import { createAccount, getAccount, listAccounts, setEnabled, setPolicy } from './accounts.js';
import { listServiceEvents } from './audit.js';
import { listDelegations, removeDelegation, setDelegation } from './delegations.js';
import { activateKey, getKeyAs, issueKey, listKeys, revokeKey, toKey } from './keys.js';
import type { Issued } from './keys.js';

function answerWith(issued: Issued): Answer<Issued> {
  return new Answer(issued.secret ? 201 : 200, issued);
}

export function serviceRoutes(context: StoreContext): StoreRoute[] {
  const db = context.database.read;
  const handleChange = changeHandler(context);
  return [
    handle(storeApi.listServiceAccounts, ({ caller, query }) => listAccounts(db, caller, query)),
    handle(storeApi.getServiceAccount, ({ params }) => getAccount(db, params.id)),
    handle(storeApi.getServicePolicy, ({ params }) => getAccount(db, params.id)),
    handle(storeApi.getServiceAudit, async ({ params, query }) => {
      const account = await getAccount(db, params.id);
      return listServiceEvents(db, account.id, query);
    }),
    handleChange(storeApi.createServiceAccount, (change, { body }) => createAccount(change, body)),
    handleChange(storeApi.updateServiceAccount, (change, { params, body }) =>
      setEnabled(change, params.id, body),
    ),
    handleChange(storeApi.setServicePolicy, (change, { params, body }) =>
      setPolicy(change, params.id, body),
    ),

    handle(storeApi.listServiceKeys, ({ params, query }) => listKeys(db, params.id, query)),
    handle(storeApi.getServiceKey, async ({ caller, params }) =>
      toKey(await getKeyAs(db, caller, 'credential.read', params.id)),
    ),
    handleChange(storeApi.issueServiceKey, async (change, { params, headers, body }) => {
      const request = { ...body, idempotencyKey: headers['idempotency-key'] };
      return answerWith(await issueKey(change, params.id, request));
    }),
    handleChange(storeApi.rotateServiceKey, async (change, { params, headers, body }) => {
      const key = await getKeyAs(change.tx, change.caller, 'credential.manage', params.id);
      const request = { ...body, idempotencyKey: headers['idempotency-key'] };
      return answerWith(await issueKey(change, key.accountId, request, key));
    }),
    handleChange(storeApi.revokeServiceKey, async (change, { params }) =>
      revokeKey(change, await getKeyAs(change.tx, change.caller, 'credential.manage', params.id)),
    ),
    handle(storeApi.activateServiceKey, async (call) => {
      if (call.caller.pending) await changeAs(context, call, activateKey);
    }),

    handle(storeApi.listServiceDelegations, ({ params, query }) =>
      listDelegations(db, params.id, query),
    ),
    handleChange(storeApi.setServiceDelegation, (change, { params, body }) =>
      setDelegation(change, { keyId: params.id, targetAccountId: params.accountId }, body),
    ),
    handleChange(storeApi.removeServiceDelegation, (change, { params, body }) => {
      const pair = { keyId: params.id, targetAccountId: params.accountId };
      return removeDelegation(change, pair, body.expectedRevision);
    }),
  ];
}
