import { hashSecret, randomSecret } from '../../base/secrets.js';
import type { SignIn } from '../../contracts/store/auth.js';
import type { StoreContext } from '../context.js';
import { timestamp } from '../database.js';
import type { Tx } from '../database.js';
import { StoreError } from '../errors.js';
import type { CredentialSource } from './authenticator.js';
import type { Caller } from './caller.js';
import { verifyPassword } from './passwords.js';
import { rightsOfUser, toUser } from './users.js';

const PREFIX = 'dps_';
const LIFETIME_MS = 12 * 60 * 60 * 1000;
const MAX_SESSIONS_PER_USER = 32;

export const sessionSource: CredentialSource = async ({ secret, secretHash }, db) => {
  if (!secret.startsWith(PREFIX)) return undefined;
  const row = await db
    .selectFrom('sessions')
    .innerJoin('users', 'users.id', 'sessions.userId')
    .select(['id', 'name', 'administrator', 'expiresAt'])
    .where('secretHash', '=', secretHash)
    .where('enabled', '=', 1)
    .executeTakeFirst();
  if (!row) return undefined;
  return {
    id: row.id,
    owner: `user:${row.id}`,
    actor: `user:${row.name}`,
    credential: 'session',
    credentialId: secretHash,
    expiresAt: row.expiresAt,
    administrator: row.administrator === 1,
    serviceAdministrator: row.administrator === 1,
    rights: await rightsOfUser(db, row.id),
  };
};

async function startSession(tx: Tx, userId: string): Promise<Omit<SignIn, 'account'>> {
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
  return { token, expiresAt: timestamp(session.expiresAt) };
}

export async function signIn(
  { database, authenticator }: StoreContext,
  name: string,
  password: string,
): Promise<SignIn> {
  const known = await database.read
    .selectFrom('users')
    .select(['id', 'passwordHash'])
    .where('nameKey', '=', name.toLowerCase())
    .executeTakeFirst();
  const verified = await verifyPassword(password, known?.passwordHash);
  if (!known || !verified) throw new StoreError('invalid_credentials');

  return authenticator.change(async (tx) => {
    // The password may have been changed while it was being checked.
    const user = await tx
      .selectFrom('users')
      .selectAll()
      .where((where) => where.and({ ...known, enabled: 1 }))
      .executeTakeFirst();
    if (!user) throw new StoreError('invalid_credentials');
    return { ...(await startSession(tx, user.id)), account: toUser(user) };
  });
}

export async function signOut({ authenticator }: StoreContext, caller: Caller): Promise<void> {
  if (caller.credential !== 'session') return;
  await authenticator.change((tx) =>
    tx.deleteFrom('sessions').where('secretHash', '=', caller.credentialId).execute(),
  );
}
