import type {
  ServiceAccount,
  ServiceAction,
  ServiceEvent,
} from '../../../contracts/store/service-accounts.js';
import { timestamp } from '../../database.js';
import type { Db } from '../../database.js';
import { pageOf } from '../../http/paging.js';
import type { Paged } from '../../http/paging.js';
import type { Change } from '../change.js';

/** For all accounts together. */
const MAX_EVENTS = 100_000;

export function actorOfService({ name }: ServiceAccount): string {
  return `service:${name}`;
}

/** Goes to the account's audit, which a delegate may read, and to the security audit. */
export async function recordServiceEvent(
  { tx, caller, record }: Change,
  action: ServiceAction,
  account: ServiceAccount,
  keyId: string | null = null,
): Promise<void> {
  const { sequence } = await tx
    .insertInto('serviceEvents')
    .values({ actor: caller.actor, action, accountId: account.id, keyId, occurredAt: Date.now() })
    .returning('sequence')
    .executeTakeFirstOrThrow();
  await tx
    .deleteFrom('serviceEvents')
    .where('sequence', '<=', sequence - MAX_EVENTS)
    .execute();
  await record(action, actorOfService(account), keyId ? { keyId } : {});
}

export async function listServiceEvents(
  db: Db,
  accountId: string,
  { after, limit }: { after: string; limit: number },
): Promise<Paged<ServiceEvent>> {
  const rows = await db
    .selectFrom('serviceEvents')
    .selectAll()
    .where('accountId', '=', accountId)
    .where('sequence', '>', Math.min(Number(after), Number.MAX_SAFE_INTEGER))
    .orderBy('sequence')
    .limit(limit + 1)
    .execute();
  const events = rows.map((row) => ({
    ...row,
    sequence: String(row.sequence),
    occurredAt: timestamp(row.occurredAt),
  }));
  return pageOf(events, limit, ({ sequence }) => sequence);
}
