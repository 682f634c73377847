import { randomUUID } from 'node:crypto';
import type { Selectable, Updateable } from 'kysely';
import type { Binding } from '../../../contracts/store/access.js';
import type { ServiceAccount } from '../../../contracts/store/service-accounts.js';
import { timestamp } from '../../database.js';
import type { Db, Tx } from '../../database.js';
import { found, StoreError } from '../../errors.js';
import { pageOf } from '../../http/paging.js';
import type { Paged } from '../../http/paging.js';
import type { Caller } from '../caller.js';
import type { Change } from '../change.js';
import { enforceCap } from '../limits.js';
import { mentionRepositories } from '../repositories.js';
import { firstExcess, rightsOfBindings } from '../rights.js';
import { recordServiceEvent } from './audit.js';
import type { ServiceTables } from './schema.js';

type AccountTable = ServiceTables['serviceAccounts'];

function toAccount(row: Selectable<AccountTable>): ServiceAccount {
  return {
    id: row.id,
    name: row.name,
    enabled: row.enabled === 1,
    revision: row.revision,
    bindings: JSON.parse(row.bindings),
    createdAt: timestamp(row.createdAt),
  };
}

export async function getAccount(db: Db, id: string): Promise<ServiceAccount> {
  const query = db.selectFrom('serviceAccounts').selectAll().where('id', '=', id);
  return toAccount(found(await query.executeTakeFirst()));
}

export async function listAccounts(
  db: Db,
  { serviceAdministrator, mandates }: Caller,
  { after = '', limit }: { after?: string; limit: number },
): Promise<Paged<ServiceAccount>> {
  const assigned = [...(mandates ?? [])]
    .filter(([, { actions }]) => actions.includes('service-account.read'))
    .map(([id]) => id);
  if (!serviceAdministrator && assigned.length === 0) return { items: [], next: null };
  const rows = await db
    .selectFrom('serviceAccounts')
    .selectAll()
    .where('id', '>', after)
    .$if(!serviceAdministrator, (query) => query.where('id', 'in', assigned))
    .orderBy('id')
    .limit(limit + 1)
    .execute();
  return pageOf(rows.map(toAccount), limit, ({ id }) => id);
}

/** A delegate can hand out nothing beyond the ceiling that it has for the account. */
export function requireWithinCeiling(caller: Caller, accountId: string, bindings: Binding[]): void {
  if (caller.serviceAdministrator) return;
  if (firstExcess(bindings, caller.mandates?.get(accountId)?.ceiling ?? []) < 0) return;
  throw new StoreError('permission_missing', {
    message: 'This involves rights beyond the ceiling of the delegation.',
  });
}

export async function createAccount(
  change: Change,
  { name, bindings }: { name: string; bindings: Binding[] },
): Promise<ServiceAccount> {
  const { tx } = change;
  const row = await tx
    .insertInto('serviceAccounts')
    .values({
      id: randomUUID(),
      name,
      nameKey: name.toLowerCase(),
      enabled: 1,
      revision: 1,
      bindings: JSON.stringify(bindings),
      createdAt: Date.now(),
    })
    .onConflict((conflict) => conflict.column('nameKey').doNothing())
    .returningAll()
    .executeTakeFirst();
  if (!row) throw new StoreError('already_exists');
  await enforceCap(tx, 'serviceAccounts');
  await mentionRepositories(tx, rightsOfBindings(bindings).keys());
  const account = toAccount(row);
  await recordServiceEvent(change, 'service.create', account);
  return account;
}

async function revise(
  tx: Tx,
  id: string,
  expectedRevision: number,
  values: Updateable<AccountTable>,
): Promise<ServiceAccount> {
  const row = await tx
    .updateTable('serviceAccounts')
    .set({ ...values, revision: expectedRevision + 1 })
    .where((account) => account.and({ id, revision: expectedRevision }))
    .returningAll()
    .executeTakeFirst();
  if (!row) throw new StoreError('revision_mismatch');
  return toAccount(row);
}

export async function setEnabled(
  change: Change,
  id: string,
  { expectedRevision, enabled }: { expectedRevision: number; enabled: boolean },
): Promise<ServiceAccount> {
  const { bindings } = await getAccount(change.tx, id);
  // Enabling an account gives its keys back all that its policy allows.
  if (enabled) requireWithinCeiling(change.caller, id, bindings);
  const account = await revise(change.tx, id, expectedRevision, { enabled: enabled ? 1 : 0 });
  await recordServiceEvent(change, enabled ? 'service.enable' : 'service.disable', account);
  return account;
}

export async function setPolicy(
  change: Change,
  id: string,
  { expectedRevision, bindings }: { expectedRevision: number; bindings: Binding[] },
): Promise<ServiceAccount> {
  const { tx, caller } = change;
  const before = await getAccount(tx, id);
  requireWithinCeiling(caller, id, [...before.bindings, ...bindings]);
  const account = await revise(tx, id, expectedRevision, { bindings: JSON.stringify(bindings) });
  await mentionRepositories(tx, rightsOfBindings(bindings).keys());
  await recordServiceEvent(change, 'service.policy.set', account);
  return account;
}
