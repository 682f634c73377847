// Everything that takes a password: signing in, registering and changing it.
import { hashSecret, randomSecret } from '../../base/secrets.js';
import type { SignIn } from '../../contracts/store/auth.js';
import type { SecurityAction } from '../../contracts/store/users.js';
import type { StoreContext } from '../context.js';
import { prepare, timestamp } from '../database.js';
import type { Tx } from '../database.js';
import { found, StoreError } from '../errors.js';
import type { CredentialSource } from './authenticator.js';
import { changeAs } from './change.js';
import type { Change, ChangeRequest } from './change.js';
import { enforceCap } from './limits.js';
import { hashPassword, verifyPassword } from './passwords.js';
import { recordSecurityEvent } from './security-audit.js';
import type { Attempt } from './throttles.js';
import {
  actorOfUser,
  findUser,
  insertUser,
  replacePassword,
  standingOfUser,
  toUser,
} from './users.js';
import type { UserRow } from './users.js';

const PREFIX = 'dps_';
const LIFETIME_MS = 12 * 60 * 60 * 1000;
const MAX_SESSIONS_PER_USER = 32;
/** Registration leaves room for this many users that an administrator creates. */
const RESERVED_USERS = 100;

interface NameAndPassword {
  name: string;
  password: string;
}

const selectSession = prepare((db, { secretHash }: { secretHash: string }) =>
  db.selectFrom('sessions').selectAll().where('secretHash', '=', secretHash),
);

export const sessionSource: CredentialSource = async (db, secretHash) => {
  const session = await db.first(selectSession, { secretHash });
  const user = session && (await standingOfUser(db, session.userId));
  if (!user) return undefined;
  return {
    ...user,
    credential: 'session',
    credentialId: secretHash,
    secretHash,
    expiresAt: session.expiresAt,
    serviceAdministrator: user.administrator,
  };
};

async function startSession(
  tx: Tx,
  user: UserRow,
  address: string,
  action: SecurityAction,
): Promise<SignIn> {
  const userId = user.id;
  const ofUser = tx.selectFrom('sessions').select('secretHash').where('userId', '=', userId);
  const newest = ofUser.orderBy('expiresAt', 'desc').limit(MAX_SESSIONS_PER_USER - 1);
  await tx
    .deleteFrom('sessions')
    .where('userId', '=', userId)
    .where('secretHash', 'not in', newest)
    .execute();

  const token = PREFIX + randomSecret('base64url');
  const session = { secretHash: hashSecret(token), userId, expiresAt: Date.now() + LIFETIME_MS };
  await tx.insertInto('sessions').values(session).execute();
  const caller = { actor: actorOfUser(user), credential: 'session' } as const;
  await recordSecurityEvent(tx, { address, caller }, { action, target: caller.actor });
  return { token, expiresAt: timestamp(session.expiresAt), account: toUser(user) };
}

/** Only a wrong guess is charged. */
async function guess(attempt: Attempt, password: string, stored?: string): Promise<boolean> {
  attempt.check();
  const right = await verifyPassword(password, stored);
  // Guesses that were sent together all passed the first check.
  attempt.check();
  if (!right) attempt.charge();
  return right;
}

export async function signIn(
  { database, authenticator, throttles }: StoreContext,
  address: string,
  { name, password }: NameAndPassword,
): Promise<SignIn> {
  const user = await database.read
    .selectFrom('users')
    .selectAll()
    .where('nameKey', '=', name.toLowerCase())
    .executeTakeFirst();
  const stored = user?.enabled ? user.passwordHash : undefined;
  const right = await guess(throttles.signIn(address, name), password, stored);
  if (!user || !right) {
    // An unknown name is not recorded: it may be a password typed in the wrong field.
    const target = user ? actorOfUser(user) : null;
    const refusal = { outcome: 'failure', code: 'invalid_credentials' } as const;
    await database.write((tx) =>
      recordSecurityEvent(tx, { address }, { action: 'auth.login', target, refusal }),
    );
    throw new StoreError(refusal.code);
  }

  return database.write(async (tx) => {
    // A new sign-in may push out the user's oldest.
    authenticator.forgetOnCommit(tx);
    // The user may have been changed while the password was being checked.
    const current = await findUser(tx, user.id);
    const unchanged = current?.enabled && current.passwordHash === stored;
    if (!unchanged) throw new StoreError('invalid_credentials');
    return startSession(tx, user, address, 'auth.login');
  });
}

export async function register(
  { database, settings, throttles }: StoreContext,
  address: string,
  { name, password }: NameAndPassword,
): Promise<SignIn> {
  if (!settings.allowRegistration) throw new StoreError('registration_disabled');
  const attempt = throttles.registration(address);
  attempt.check();
  attempt.charge();
  const passwordHash = await hashPassword(password);
  return database.write(async (tx) => {
    const user = await insertUser(tx, { name, passwordHash, administrator: false });
    await enforceCap(tx, 'users', RESERVED_USERS);
    return startSession(tx, user, address, 'auth.register');
  });
}

export async function signOut({ tx, caller, record }: Change): Promise<void> {
  await tx.deleteFrom('sessions').where('secretHash', '=', caller.secretHash).execute();
  await record('auth.logout', caller.actor);
}

export async function changePassword(
  context: StoreContext,
  request: ChangeRequest,
  { currentPassword, newPassword }: { currentPassword: string; newPassword: string },
): Promise<void> {
  const { database, throttles } = context;
  const { caller } = request;
  const event = { action: 'auth.password.change', target: caller.actor } as const;
  const user = found(await findUser(database.read, caller.id));
  if (!(await guess(throttles.passwordChange(user.id), currentPassword, user.passwordHash))) {
    const origin = { address: request.exchange.request.ip, caller };
    const refusal = { outcome: 'failure', code: 'current_password_invalid' } as const;
    await database.write((tx) => recordSecurityEvent(tx, origin, { ...event, refusal }));
    throw new StoreError(refusal.code);
  }

  const passwordHash = await hashPassword(newPassword);
  await changeAs(context, request, async ({ tx, record }) => {
    await replacePassword(tx, user.id, passwordHash);
    await record(event.action, event.target);
  });
}
