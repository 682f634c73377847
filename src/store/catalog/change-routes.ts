import { storeApi } from '../../contracts/store/api.js';
import type { AuditEntry, Change } from '../../contracts/store/changes.js';
import type { StoreContext } from '../context.js';
import { timestamp } from '../database.js';
import { handle } from '../http/handle.js';
import type { StoreRoute } from '../http/handle.js';
import { pageOf } from '../http/paging.js';
import { listChanges, newestSequence } from './changes.js';
import type { ChangeRow } from './changes.js';

function toAuditEntry({ sequence, actor, action, artifactId, occurredAt }: ChangeRow): AuditEntry {
  return {
    sequence: String(sequence),
    actor,
    action,
    artifactId,
    occurredAt: timestamp(occurredAt),
  };
}

function toChange({ sequence, action, artifactId, detail }: ChangeRow): Change {
  return { sequence: String(sequence), action, artifactId, detail };
}

export function changeRoutes({ database }: StoreContext): StoreRoute[] {
  const db = database.read;
  return [
    handle(storeApi.getCatalogAudit, async ({ params, query: { after, limit } }) => {
      const rows = await listChanges(db, params.repository, { after, limit: limit + 1 });
      return pageOf(rows.map(toAuditEntry), limit, (last) => last.sequence);
    }),

    handle(storeApi.listCatalogChanges, async ({ params, query: { after, limit } }) => {
      const rows = await listChanges(db, params.repository, { after, limit: limit + 1 });
      // Read second, so that no item lies past the head.
      const head = String(await newestSequence(db, params.repository));
      return { ...pageOf(rows.map(toChange), limit, (last) => last.sequence), head };
    }),
  ];
}
