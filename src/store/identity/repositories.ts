import type { Tx } from '../database.js';

/** A name exists from the first time that a grant, a policy or a file key mentions it. */
export async function mentionRepositories(tx: Tx, names: Iterable<string>): Promise<void> {
  for (const id of new Set(names)) {
    await tx
      .insertInto('repositories')
      .values({ id, createdAt: Date.now() })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
}
