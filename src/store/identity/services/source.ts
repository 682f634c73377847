// A service key as a credential.
import type { Selectable } from 'kysely';
import { prepare } from '../../database.js';
import type { Db } from '../../database.js';
import type { CredentialSource } from '../authenticator.js';
import type { Mandate } from '../caller.js';
import { includes, narrow, rightsOfBindings } from '../rights.js';
import { getAccount } from './accounts.js';
import { actorOfService } from './audit.js';
import type { ServiceTables } from './schema.js';

export type KeyRow = Selectable<ServiceTables['serviceKeys']>;

const selectKey = prepare((db, { secretHash }: { secretHash: string }) =>
  db
    .selectFrom('serviceKeys')
    .selectAll()
    .where('secretHash', '=', secretHash)
    .where('state', '!=', 'revoked'),
);

/** When the key stops working, unless it is activated or revoked first. */
export function endOf({ state, expiresAt, activationExpiresAt }: KeyRow): number {
  return state === 'pending' ? Math.min(expiresAt, activationExpiresAt) : expiresAt;
}

async function mandatesOf(db: Db, keyId: string): Promise<Map<string, Mandate>> {
  const rows = await db
    .selectFrom('delegations')
    .selectAll()
    .where((row) => row.and({ keyId, enabled: 1 }))
    .execute();
  return new Map(
    rows.map(({ targetAccountId, actions, ceiling }) => [
      targetAccountId,
      { actions: JSON.parse(actions), ceiling: JSON.parse(ceiling) },
    ]),
  );
}

export const serviceKeySource: CredentialSource = async (db, secretHash) => {
  const key = await db.first(selectKey, { secretHash });
  if (!key) return undefined;
  const account = await getAccount(db, key.accountId);
  if (!account.enabled) return undefined;

  const pending = key.state === 'pending';
  const policy = rightsOfBindings(account.bindings);
  const own = rightsOfBindings(pending ? [] : JSON.parse(key.bindings));
  return {
    id: account.id,
    owner: `service:${account.id}`,
    actor: actorOfService(account),
    credential: 'service-key',
    credentialId: key.id,
    secretHash,
    expiresAt: endOf(key),
    administrator: false,
    serviceAdministrator: false,
    rights: narrow(own, (repository, action) => includes(policy, repository, [action])),
    pending,
    mandates: await mandatesOf(db, key.id),
  };
};
