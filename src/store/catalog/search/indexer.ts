import { setImmediate as nextTurn } from 'node:timers/promises';
import type { StoreDatabase } from '../../database.js';
import { BLOCK_WEIGHT, sealBlock } from './seal.js';

/** How often a store looks at its queues. */
export const INDEXING_PAUSE_MS = 250;
const ENTRIES_PER_READ = 2048;

/** Turns each repository's queue into blocks. Only one may run on a database. */
export class Indexer {
  /** What each repository has queued, up to `#counted`. */
  readonly #weights = new Map<string, number>();
  #counted = 0;

  constructor(
    private readonly database: StoreDatabase,
    private readonly stopping: AbortSignal,
  ) {}

  /** Leaves less than a block in each queue. With nothing new, it costs one look-up. */
  async catchUp(): Promise<void> {
    for (let more = true; more && !this.stopping.aborted;) {
      const entries = await this.database.read
        .selectFrom('searchQueue')
        .select(['sequence', 'repository', 'weight'])
        .where('sequence', '>', this.#counted)
        .orderBy('sequence')
        .limit(ENTRIES_PER_READ)
        .execute();
      for (const entry of entries) await this.#count(entry);
      more = entries.length === ENTRIES_PER_READ;
      if (more) await nextTurn();
    }
  }

  /** If sealing fails, the entry stays uncounted and the next round tries again. */
  async #count(entry: { sequence: number; repository: string; weight: number }): Promise<void> {
    const { sequence, repository } = entry;
    const weight = (this.#weights.get(repository) ?? 0) + entry.weight;
    const full = weight >= BLOCK_WEIGHT;
    if (full) await sealBlock(this.database, repository, sequence);
    this.#weights.set(repository, full ? 0 : weight);
    this.#counted = sequence;
  }
}
