import type { Batch, Sink } from './batch.js';

/** One running processor. It is given one batch at a time. */
export interface Stage {
  /** The batch stays the caller's. To pass it on unchanged, emit a batch with the same bytes. */
  process(batch: Batch, sink: Sink): Promise<void>;
  /**
   * Only a stage that looks at many rows together has this. It emits the result for all rows
   * since the last flush: one batch's, or on a bounded input the whole input's.
   */
  flush?: (sink: Sink) => Promise<void>;
  /** Whether the stage is still learning something from the records that it has to report. */
  isWatching?(): boolean;
  /** Whether each batch now costs it a call to DuckDB, so that larger ones would be cheaper. */
  prefersLargeBatches?(): boolean;
  /** How the stage runs, and why. A sample of its input lets it say that for real types. */
  explain?(sample: Batch | undefined): Promise<string[]>;
  close?(): Promise<void>;
}

export interface StageContext {
  /** Whether `flush` comes once, at the end of the input, and not after each batch. */
  seesWholeInput: boolean;
  warn: (message: string) => void;
}
