import type { Answer, Call, Exchange } from '../../base/http/api.js';
import type { Output } from '../../contracts/operation.js';
import type { StoreOperation } from '../../contracts/store/declare.js';
import type { SecurityAction } from '../../contracts/store/users.js';
import type { StoreContext } from '../context.js';
import type { Tx } from '../database.js';
import type { StoreRoute } from '../http/handle.js';
import { authorize } from './authorizer.js';
import type { Caller } from './caller.js';
import { recordSecurityEvent } from './security-audit.js';
import type { Details } from './security-audit.js';

/** One caller's change to accounts, credentials or rights. */
export interface Change {
  readonly tx: Tx;
  readonly caller: Caller;
  /** Adds to the security audit, in the same transaction. */
  readonly record: (action: SecurityAction, target: string, details?: Details) => Promise<void>;
}

export interface ChangeRequest {
  caller: Caller;
  params: Record<string, unknown>;
  exchange: Exchange;
}

/**
 * Judges the request again inside its transaction. Otherwise one whose body was still on its way
 * when its credential was revoked could make a new credential, and outlive the revocation.
 * `onlyAdds` promises that no existing credential is affected, which spares the cache.
 */
export function changeAs<Result>(
  { database, authenticator }: StoreContext,
  { caller: admitted, params, exchange }: ChangeRequest,
  work: (change: Change) => Promise<Result>,
  { onlyAdds = false } = {},
): Promise<Result> {
  const address = exchange.request.ip;
  return database.write(async (tx) => {
    if (!onlyAdds) authenticator.forgetOnCommit(tx);
    const caller = await authenticator.refresh(tx, admitted);
    authorize(caller, exchange.operation as StoreOperation, params);
    const record: Change['record'] = (action, target, details) =>
      recordSecurityEvent(tx, { address, caller }, { action, target, details });
    return work({ tx, caller, record });
  });
}

type HandleChange = <Op extends StoreOperation>(
  operation: Op,
  work: (change: Change, call: Call<Op, Caller>) => Promise<Output<Op> | Answer<Output<Op>>>,
) => StoreRoute;

/** As `handle`, for an operation that is one change and nothing else. */
export function changeHandler(context: StoreContext): HandleChange {
  return (operation, work) => ({
    operation,
    handler: (call) =>
      changeAs(context, call as ChangeRequest, (change) =>
        work(change, call as Call<typeof operation, Caller>),
      ),
  });
}
