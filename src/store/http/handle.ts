import type { Handler, Route } from '../../base/http/api.js';
import type { StoreOperation } from '../../contracts/store/declare.js';
import type { Caller } from '../identity/caller.js';

export type StoreRoute = Route<StoreOperation, Caller | undefined>;

type CallerOf<Op extends StoreOperation> = Op['access']['kind'] extends 'public'
  ? undefined
  : Caller;

/** Gives a declared operation its handler, typed from the declaration. */
export function handle<Op extends StoreOperation>(
  operation: Op,
  handler: Handler<Op, CallerOf<Op>>,
): StoreRoute {
  return { operation, handler: handler as StoreRoute['handler'] };
}
