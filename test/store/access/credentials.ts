// Every kind of credential, each with what it has been given.
import { binding } from '../../support/identity.js';
import type { Fixtures } from './fixtures.js';
import { DELEGABLE, MANAGE, READ, WRITE } from './rules.js';
import type { Rule, Standing } from './rules.js';

export interface Credential extends Standing {
  secret?: string;
  /** Of a service key. */
  keyId?: string;
}

export type Maker = (fixtures: Fixtures) => Credential | Promise<Credential>;
type Makers = Record<string, Maker>;

const PROMOTE = binding('staging', 'artifact.promote');

export const FILE_KEYS = {
  reader: { repositories: ['releases'], permissions: ['read'] },
  administrator: { repositories: [], permissions: [], administrator: true },
};

async function session(fixtures: Fixtures, level: 'write' | 'manage', administrator = false) {
  const user = await fixtures.newUser({ releases: level, staging: level }, administrator);
  const actions = level === 'write' ? WRITE : MANAGE;
  const secret = user.session;
  return { kind: 'session', secret, uploader: secret, actions, promotes: true } as const;
}

/** An administrator's, to show that a token does not inherit that. */
async function token(fixtures: Fixtures, scope: string): Promise<Credential> {
  const signIn = await session(fixtures, 'write', true);
  const { token: secret } = await fixtures.newToken(signIn.secret, { scope });
  return { ...signIn, kind: 'token', secret, readOnly: scope === 'read' };
}

/** Its account may do everything, so only the key's own bindings can hold it back. */
async function key(fixtures: Fixtures, actions: string[]): Promise<Credential> {
  const { account, secret: uploader } = await fixtures.keyWith(
    binding('releases', ...MANAGE),
    PROMOTE,
  );
  const bindings = [binding('releases', ...actions), PROMOTE];
  const { id: keyId, secret } = await fixtures.activeKey(account, { bindings });
  return { kind: 'key', secret, keyId, uploader, actions, promotes: true };
}

async function operator(fixtures: Fixtures, delegated: string[]): Promise<Credential> {
  const { id: keyId, secret } = await fixtures.keyWith();
  return { kind: 'key', secret, keyId, delegated };
}

const FOR_EVERY_RULE: Makers = {
  'no credential': () => ({ kind: 'none' }),
  "a writer's sign-in": (fixtures) => session(fixtures, 'write'),
  "a manager's sign-in": (fixtures) => session(fixtures, 'manage'),
  "an administrator's sign-in with no grant": async ({ newUser }) => ({
    kind: 'session',
    secret: (await newUser({}, true)).session,
    administersUsers: true,
    administersServices: true,
  }),
  'a read token': (fixtures) => token(fixtures, 'read'),
  'a read-write token': (fixtures) => token(fixtures, 'read-write'),
  'a key with every action': (fixtures) => key(fixtures, MANAGE),
  "a key with every action, on a stranger's upload": async (fixtures) => ({
    ...(await key(fixtures, MANAGE)),
    uploader: undefined,
  }),
  'a key with every action on another repository': async ({ keyWith }) => {
    const { id, secret } = await keyWith(binding('staging', ...MANAGE));
    return { kind: 'key', secret, keyId: id, promotes: true };
  },
  'a pending key': async ({ newAccount, pendingKey }) => {
    const bindings = [binding('releases', ...MANAGE)];
    const { id, secret } = await pendingKey(await newAccount(bindings), { bindings });
    return { kind: 'pending', secret, keyId: id };
  },
  'a key with every delegation': (fixtures) => operator(fixtures, DELEGABLE),
  'a file key that reads': ({ store }) => ({
    kind: 'file',
    secret: store.keys.reader,
    actions: READ,
  }),
  'a file key that administers users': ({ store }) => ({
    kind: 'file',
    secret: store.keys.administrator,
    administersUsers: true,
  }),
  'the recovery key': ({ store }) => ({
    kind: 'file',
    secret: store.recoveryKey,
    uploader: store.recoveryKey,
    actions: WRITE,
    administersUsers: true,
    administersServices: true,
  }),
  'a download link': async (fixtures) => ({
    kind: 'link',
    secret: (await fixtures.link(await fixtures.sharedArtifact())).token,
  }),
};

function without(all: string[], missing: string) {
  return all.filter((action) => action !== missing);
}

/** Adds keys that show the rule's actions to be enough, and each of them to be needed. */
export function credentialsFor({ actions = [], delegated }: Rule): Makers {
  const makers = { ...FOR_EVERY_RULE };
  for (const action of actions) {
    makers[`a key with only ${actions.join(', ')}`] = (fixtures) => key(fixtures, actions);
    makers[`a key without ${action}`] = (fixtures) => key(fixtures, without(MANAGE, action));
  }
  if (delegated) {
    const others = without(DELEGABLE, delegated);
    makers[`a key delegated only ${delegated}`] = (fixtures) => operator(fixtures, [delegated]);
    makers[`a key not delegated ${delegated}`] = (fixtures) => operator(fixtures, others);
  }
  return makers;
}
