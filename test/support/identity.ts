import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import type { RequestOptions, TestStore } from './store.js';

export const PASSWORD = 'correct horse battery';
export const DAY_MS = 24 * 60 * 60 * 1000;

export function unique(prefix: string) {
  return `${prefix}-${randomUUID().slice(0, 8)}`;
}

export function binding(id: string, ...actions: string[]) {
  return { resource: { kind: 'repository', id }, actions };
}

export function fromNow(ms: number) {
  return new Date(Date.now() + ms).toISOString();
}

/** Sets up accounts and credentials over HTTP. A path is relative to `/api/v1`. */
export function identityOf(store: TestStore) {
  /** As the recovery key unless `token` says otherwise. */
  const call = (method: string, path: string, json?: unknown, token?: RequestOptions['token']) =>
    store.request(method, `/api/v1${path}`, {
      json,
      token,
      headers: { 'idempotency-key': randomUUID() },
    });

  /** Returns the body of an answer that has to be a success. */
  const must = async (...request: Parameters<typeof call>) => {
    const { status, json } = await call(...request);
    if (status < 300) return json;
    throw new Error(`${request[0]} ${request[1]} gave ${status}: ${JSON.stringify(json)}`);
  };

  const signIn = async (name: string, password = PASSWORD): Promise<string> =>
    (await must('POST', '/auth/login', { name, password }, null)).token;

  /** A signed-in user, alone in a group that has the grants. */
  const newUser = async (grants: Record<string, string> = {}, administrator = false) => {
    const name = unique('user');
    const { id } = await must('POST', '/users', { name, password: PASSWORD, administrator });
    const group = `/access-groups/${(await must('POST', '/access-groups', { name })).id}`;
    await must('PUT', `${group}/members/${id}`);
    for (const [repository, access] of Object.entries(grants)) {
      await must('PUT', `${group}/grants/${repository}`, { access });
    }
    return { id, name, group, session: await signIn(name) };
  };

  const newToken = (session: string, fields = {}) =>
    must('POST', '/auth/tokens', { name: 'laptop', ...fields }, session);

  const newAccount = async (bindings: object[] = []) => {
    const account = await must('POST', '/service-accounts', { name: unique('service'), bindings });
    return { ...account, path: `/service-accounts/${account.id}` };
  };

  const pendingKey = async (account: { path: string }, fields = {}, token?: string) => {
    const body = { name: 'key', bindings: [], ...fields };
    const { key, secret } = await must('POST', `${account.path}/keys`, body, token);
    return { ...key, secret, path: `/api-keys/${key.id}` };
  };

  const activeKey = async (...request: Parameters<typeof pendingKey>) => {
    const key = await pendingKey(...request);
    await must('POST', '/auth/activate-key', undefined, key.secret);
    return key;
  };

  /** An active key of a new account, with all of that account's rights. */
  const keyWith = async (...bindings: object[]) => {
    const account = await newAccount(bindings);
    return { ...(await activeKey(account, { bindings })), account };
  };

  /** Sets up what would take days or thousands of requests, behind the server's back. */
  const sql = (statement: string, ...values: unknown[]) => {
    const database = new Sqlite(join(store.data, 'store/catalog.sqlite'));
    try {
      const prepared = database.prepare(statement);
      return prepared.reader ? prepared.pluck().get(...values) : prepared.run(...values);
    } finally {
      database.close();
    }
  };

  /** Runs an insert whose `select` has `n` counting from 1 to `count`. */
  const fill = (count: number, insert: string, ...values: unknown[]) =>
    sql(
      `with recursive ns(n) as (select 1 union all select n + 1 from ns where n < ${count})
       ${insert} from ns`,
      ...values,
    );

  const me = (token: string) => call('GET', '/auth/me', undefined, token);

  return {
    call,
    must,
    me,
    signIn,
    newUser,
    newToken,
    newAccount,
    pendingKey,
    activeKey,
    keyWith,
    sql,
    fill,
  };
}
