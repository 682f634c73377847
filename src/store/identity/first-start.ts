import { existsSync } from 'node:fs';
import { writeFileDurably } from '../../base/durable.js';
import { ensureSecretFile, hashSecret, OWNER_ONLY_FILE, randomSecret } from '../../base/secrets.js';
import type { StoreDatabase, Tx } from '../database.js';
import type { Layout } from '../layout.js';
import type { FileKey } from './file-keys.js';
import { insertGroup, OWNERS } from './groups.js';
import { hashPassword } from './passwords.js';
import { mentionRepositories } from './repositories.js';
import { insertUser } from './users.js';

const ADMIN = 'admin';
const FIRST_REPOSITORY = 'releases';

/** Only hashes go in the keys file, so the files with the secrets can be moved elsewhere. */
async function writeKeys(layout: Layout): Promise<void> {
  const keys: FileKey[] = [
    {
      id: 'bootstrap-owner',
      sha256: hashSecret(await ensureSecretFile(layout.recoveryKey)),
      repositories: [FIRST_REPOSITORY],
      permissions: ['read', 'write'],
      administrator: true,
      serviceAdministrator: true,
    },
    {
      id: 'deployment-health',
      sha256: hashSecret(await ensureSecretFile(layout.healthKey)),
      repositories: [],
      permissions: [],
    },
  ];
  await writeFileDurably(layout.keys, `${JSON.stringify(keys, null, 2)}\n`, OWNER_ONLY_FILE);
}

async function createAdmin(tx: Tx, passwordHash: string): Promise<void> {
  await tx.insertInto('installation').values({ createdAt: Date.now() }).execute();
  await mentionRepositories(tx, [FIRST_REPOSITORY]);
  const { id: userId } = await insertUser(tx, { name: ADMIN, passwordHash, administrator: true });
  const { id: groupId } = await insertGroup(tx, OWNERS);
  const grant = { groupId, repository: FIRST_REPOSITORY, level: 'manage' as const };
  await tx.insertInto('memberships').values({ userId, groupId }).execute();
  await tx.insertInto('grants').values(grant).execute();
}

/**
 * Returns whether this was the first start. Files come before rows and are reused, so a start that
 * was killed half way is finished by the next. A missing keys file is written again, which is how
 * an operator replaces a lost recovery key.
 */
export async function installOnFirstStart(
  database: StoreDatabase,
  layout: Layout,
): Promise<boolean> {
  if (!existsSync(layout.keys)) await writeKeys(layout);
  if (await database.read.selectFrom('installation').selectAll().executeTakeFirst()) return false;

  const password = await ensureSecretFile(layout.adminPassword, randomSecret('base64url'));
  const passwordHash = await hashPassword(password);
  await database.write((tx) => createAdmin(tx, passwordHash));
  return true;
}
