// Download links: a secret in an address that opens one artifact for a while.
import { randomUUID } from 'node:crypto';
import { hashSecret, randomSecret } from '../../base/secrets.js';
import { storeApi } from '../../contracts/store/api.js';
import type { DownloadLink } from '../../contracts/store/downloads.js';
import { getArtifact } from '../catalog/artifacts.js';
import type { StoreContext } from '../context.js';
import { prepare, timestamp } from '../database.js';
import type { Tx } from '../database.js';
import { found, StoreError } from '../errors.js';
import { handle } from '../http/handle.js';
import type { StoreRoute } from '../http/handle.js';
import { publicPath } from '../http/public-path.js';
import type { CredentialSource } from './authenticator.js';
import { holds } from './authorizer.js';
import { changeAs } from './change.js';
import type { Change } from './change.js';
import { DAY_MS } from './limits.js';
import { includes, rightsOfBindings } from './rights.js';
import { standingOfUser } from './users.js';

const PREFIX = 'dtl_';
const MAX_LIVE = 1000;
/** For this long after it has expired, a link still says so. */
const REMEMBERED_MS = 7 * DAY_MS;

const selectLink = prepare((db, { secretHash }: { secretHash: string }) =>
  db.selectFrom('links').selectAll().where('secretHash', '=', secretHash).where('revoked', '=', 0),
);

/**
 * A link works while its creator may read the content, and ends with the token or key that made
 * it. It outlives a sign-in, which people end without meaning to take anything back.
 */
export function linkSource(creators: CredentialSource): CredentialSource {
  return async (db, secretHash) => {
    const link = await db.first(selectLink, { secretHash });
    if (!link) return undefined;
    const { repository, artifactId, credential } = link;
    const creator = await (credential === 'session' ? standingOfUser : creators)(db, link.creator);
    if (!creator || !includes(creator.rights, repository, ['content.read'])) return undefined;
    return {
      id: creator.id,
      owner: creator.owner,
      actor: creator.actor,
      credential,
      credentialId: link.id,
      secretHash,
      expiresAt: link.expiresAt,
      administrator: false,
      serviceAdministrator: false,
      rights: rightsOfBindings([
        { resource: { kind: 'repository', id: repository }, actions: ['content.read'] },
      ]),
      link: { repository, artifactId },
    };
  };
}

async function makeRoom(tx: Tx, owner: string, now: number): Promise<void> {
  await tx
    .deleteFrom('links')
    .where('expiresAt', '<', now - REMEMBERED_MS)
    .execute();
  const { live } = await tx
    .selectFrom('links')
    .select((row) => row.fn.countAll<number>().as('live'))
    .where((row) => row.and({ owner, revoked: 0 }))
    .where('expiresAt', '>', now)
    .executeTakeFirstOrThrow();
  if (live >= MAX_LIVE) throw new StoreError('token_limit');
}

async function createLink(
  { tx, caller, record }: Change,
  { repository, id: artifactId }: { repository: string; id: string },
  ttlSeconds: number,
): Promise<DownloadLink> {
  const { owner, credential } = caller;
  const now = Date.now();
  await getArtifact(tx, repository, artifactId);
  await makeRoom(tx, owner, now);

  const id = randomUUID();
  const token = PREFIX + randomSecret('base64url');
  const expiresAt = now + ttlSeconds * 1000;
  const creator = credential === 'session' ? caller.id : caller.secretHash;
  const link = { id, secretHash: hashSecret(token), repository, artifactId, expiresAt };
  await tx
    .insertInto('links')
    .values({ ...link, owner, credential, creator, revoked: 0 })
    .execute();
  await record('link.create', `repository:${repository}`, { artifactId, linkId: id });

  const path = storeApi.downloadArtifact.path
    .replace('{repository}', repository)
    .replace('{id}', artifactId);
  return { id, token, url: `${path}?token=${token}`, expiresAt: timestamp(expiresAt) };
}

async function revokeLink(
  { tx, caller, record }: Change,
  { repository, id: artifactId, linkId }: { repository: string; id: string; linkId: string },
): Promise<void> {
  const mayRevokeAny = holds(caller, repository, ['artifact.delete']);
  const link = await tx
    .selectFrom('links')
    .select('revoked')
    .where((row) => row.and({ id: linkId, repository, artifactId }))
    .$if(!mayRevokeAny, (query) => query.where('owner', '=', caller.owner))
    .executeTakeFirst();
  if (found(link).revoked) return;
  await tx.updateTable('links').set({ revoked: 1 }).where('id', '=', linkId).execute();
  await record('link.revoke', `repository:${repository}`, { artifactId, linkId });
}

export function linkRoutes(context: StoreContext): StoreRoute[] {
  return [
    handle(storeApi.createDownloadLink, async (call) => {
      const create = (change: Change): Promise<DownloadLink> =>
        createLink(change, call.params, call.body.ttlSeconds);
      const link = await changeAs(context, call, create, { onlyAdds: true });
      return { ...link, url: publicPath(context.settings, link.url) };
    }),
    handle(storeApi.revokeDownloadLink, (call) =>
      changeAs(context, call, (change) => revokeLink(change, call.params)),
    ),
  ];
}
