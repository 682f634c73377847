import type { Background } from '../base/background.js';
import type { Logger } from '../base/log.js';
import type { Metrics } from '../base/metrics.js';
import type { Blobs } from './blobs/blobs.js';
import type { Space } from './blobs/space.js';
import type { StoreDatabase } from './database.js';
import type { Authenticator } from './identity/authenticator.js';
import type { Notes } from './identity/notes.js';
import type { Throttles } from './identity/throttles.js';
import type { Layout } from './layout.js';
import type { StoreSettings } from './settings.js';
import type { TransferLimits } from './transfers/limits.js';

/** The long-lived parts of a running store. A function picks the ones that it needs. */
export interface StoreContext {
  readonly settings: StoreSettings;
  readonly layout: Layout;
  readonly log: Logger;
  readonly metrics: Metrics;
  readonly background: Background;
  readonly database: StoreDatabase;
  readonly blobs: Blobs;
  readonly space: Space;
  readonly transfers: TransferLimits;
  readonly authenticator: Authenticator;
  readonly throttles: Throttles;
  readonly notes: Notes;
  /** Aborts when the store begins to shut down. */
  readonly stopping: AbortSignal;
}
