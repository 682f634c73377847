import type { Selectable } from 'kysely';
import type { Failure } from '../../contracts/store/errors.js';
import type { SecurityAction, SecurityEvent } from '../../contracts/store/users.js';
import { timestamp } from '../database.js';
import type { Db, Tx } from '../database.js';
import { pageOf } from '../http/paging.js';
import type { Paged } from '../http/paging.js';
import type { Caller } from './caller.js';
import { DAY_MS } from './limits.js';
import type { IdentityTables } from './schema.js';

const RETENTION_MS = 365 * DAY_MS;
/** Anyone can cause a refusal, so a flood of them must neither fill the disk nor evict the rest. */
const REFUSAL_WINDOW = 1_000_000;

/** Who acted, as far as that is known, and from where. */
export interface Origin {
  readonly address: string;
  readonly caller?: Pick<Caller, 'actor' | 'credential'>;
}

export type Details = Record<string, string | number | boolean | null>;

interface NewEvent {
  action: SecurityAction;
  target: string | null;
  details?: Details;
  /** Without it, the event is a success. */
  refusal?: { outcome: 'failure' | 'denied'; code: Failure };
}

export async function recordSecurityEvent(
  tx: Tx,
  { address, caller }: Origin,
  { action, target, details = {}, refusal }: NewEvent,
): Promise<void> {
  const occurredAt = Date.now();
  const { id } = await tx
    .insertInto('securityEvents')
    .values({
      occurredAt,
      actor: caller?.actor ?? null,
      credential: caller?.credential ?? null,
      clientIp: address,
      action,
      target,
      outcome: refusal?.outcome ?? 'success',
      code: refusal?.code ?? null,
      details: JSON.stringify(details),
    })
    .returning('id')
    .executeTakeFirstOrThrow();

  const remove = tx.deleteFrom('securityEvents');
  await remove.where('occurredAt', '<', occurredAt - RETENTION_MS).execute();
  if (!refusal) return;
  await remove
    .where('outcome', 'in', ['failure', 'denied'])
    .where('id', '<=', id - REFUSAL_WINDOW)
    .execute();
}

function toSecurityEvent(row: Selectable<IdentityTables['securityEvents']>): SecurityEvent {
  const { id, occurredAt, details } = row;
  return {
    ...row,
    id: String(id),
    occurredAt: timestamp(occurredAt),
    details: JSON.parse(details),
  };
}

export async function listSecurityEvents(
  db: Db,
  { after, limit }: { after?: string; limit: number },
): Promise<Paged<SecurityEvent>> {
  const rows = await db
    .selectFrom('securityEvents')
    .selectAll()
    .where('id', '<', Math.min(Number(after ?? Infinity), Number.MAX_SAFE_INTEGER))
    .orderBy('id', 'desc')
    .limit(limit + 1)
    .execute();
  // Old events are removed as new ones arrive, so an idle store may still hold some.
  const kept = rows.filter(({ occurredAt }) => occurredAt >= Date.now() - RETENTION_MS);
  return pageOf(kept.map(toSecurityEvent), limit, ({ id }) => id);
}
