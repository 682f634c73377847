// Derives a method's arguments, result and retries from the declaration of its operation.
import type { Static, TOptional, TSchema } from '@sinclair/typebox';
import type { Output } from '../contracts/operation.js';
import { storeApi } from '../contracts/store/api.js';
import type { StoreOperation } from '../contracts/store/declare.js';
import type { Connection } from './connection.js';
import { listing } from './pages.js';
import type { Listing, Page } from './pages.js';
import type { AnyInput, CallOptions, Input } from './request.js';

type Api = typeof storeApi;

/** Gives each path parameter its name in an editor's hints. */
interface PathArgument {
  repository: [repository: string];
  id: [id: string];
  userId: [userId: string];
  tokenId: [tokenId: string];
  accountId: [accountId: string];
  linkId: [linkId: string];
  stage: [stage: string];
}

type PathArguments<Path, Bound> = Path extends `${string}{${infer Name}}${infer Rest}`
  ? [
      ...(Name extends Bound ? [] : PathArgument[Name & keyof PathArgument]),
      ...PathArguments<Rest, Bound>,
    ]
  : [];

type Payload<Op> = Op extends { body: infer Body extends TSchema }
  ? Op extends { retry: 'idempotency-key' }
    ? [body: Static<Body>, idempotencyKey: string]
    : Body extends TOptional<TSchema>
      ? [body?: Static<Body>]
      : [body: Static<Body>]
  : Op extends { query: infer Query extends TSchema }
    ? {} extends Static<Query>
      ? [query?: Static<Query>]
      : [query: Static<Query>]
    : [];

type Result<Value> = [Value] extends [Page<unknown>] ? Listing<Value> : Promise<Value>;

/** Takes the parameters of the path in their order, then the body or the query, then options. */
export type Method<Id extends keyof Api, Bound = never> = (
  ...args: [
    ...PathArguments<Api[Id]['path'], Bound>,
    ...Payload<Api[Id]>,
    ...[options?: CallOptions],
  ]
) => Result<Output<Api[Id]>>;

type BoundParams = Record<string, string>;

function inputFrom(operation: StoreOperation, bound: BoundParams, args: unknown[]): AnyInput {
  const params = { ...bound };
  for (const name of Object.keys(operation.params!.properties)) {
    if (!(name in bound)) params[name] = args.shift() as string;
  }
  const input: AnyInput = { params };
  if (operation.body) input.body = args.shift();
  else if (operation.query) input.query = args.shift() as AnyInput['query'];
  if (operation.retry === 'idempotency-key') {
    input.headers = { 'idempotency-key': args.shift() as string };
  }
  return { ...input, signal: (args.shift() as CallOptions | undefined)?.signal };
}

/** Related operations as methods. Path parameters in `bound` are left out of their arguments. */
export abstract class MethodGroup<Bound extends string = never> {
  constructor(
    protected readonly connection: Connection,
    protected readonly bound = {} as Record<Bound, string>,
  ) {}

  protected method<Id extends keyof Api>(id: Id): Method<Id, Bound> {
    const operation: StoreOperation = storeApi[id];
    const call = (input: AnyInput): Promise<unknown> =>
      this.connection.call(operation, input as Input<StoreOperation>);

    const method = (...args: unknown[]): Promise<unknown> => {
      const input = inputFrom(operation, this.bound, args);
      if (!operation.query?.properties.after) return call(input);
      return listing((after) => {
        // In a history, `before` is another name for the cursor.
        const query = after ? { ...input.query, before: undefined, after } : input.query;
        return call({ ...input, query }) as Promise<Page<unknown>>;
      });
    };
    return method as unknown as Method<Id, Bound>;
  }
}
