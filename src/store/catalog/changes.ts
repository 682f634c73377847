import type { ChangeAction } from '../../contracts/store/changes.js';
import { prepare } from '../database.js';
import type { Tx } from '../database.js';

interface NewChange {
  repository: string;
  action: ChangeAction;
  artifactId: string;
  /** The path, stage or protocol reference concerned. */
  detail: string | null;
  actor: string;
}

const insertChange = prepare(
  (
    db,
    {
      repository,
      action,
      artifactId,
      detail,
      actor,
      occurredAt,
    }: NewChange & { occurredAt: number },
  ) =>
    db.insertInto('changes').values({ repository, action, artifactId, detail, actor, occurredAt }),
);

/** Every change to a repository is journalled in the transaction that makes it. */
export function recordChange(tx: Tx, change: NewChange): void {
  tx.defer(insertChange, { ...change, occurredAt: Date.now() });
}
