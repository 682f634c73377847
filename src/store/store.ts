import { setMaxListeners } from 'node:events';
import { Background } from '../base/background.js';
import { Database } from '../base/database/database.js';
import { migrate } from '../base/database/migrate.js';
import { openSqlite } from '../base/database/sqlite.js';
import type { HttpServer } from '../base/http/server.js';
import type { Logger } from '../base/log.js';
import { Metrics } from '../base/metrics.js';
import { Blobs } from './blobs/blobs.js';
import { LocalSegments } from './blobs/local-segments.js';
import { Indexer, INDEXING_PAUSE_MS } from './catalog/search/indexer.js';
import { Space } from './blobs/space.js';
import type { StoreContext } from './context.js';
import { createDialect } from './http/dialect.js';
import { installOnFirstStart } from './identity/first-start.js';
import { openIdentity } from './identity/open.js';
import type { Layout } from './layout.js';
import { storeRoutes } from './routes.js';
import { MIGRATIONS } from './schema.js';
import type { Tables } from './schema.js';
import type { StoreSettings } from './settings.js';
import { createTransferLimits } from './transfers/limits.js';

export interface Store {
  /** Whether this start created the first credentials. */
  readonly firstStart: boolean;
  mountOn(server: HttpServer): void;
  /** Refuses new requests from now on. */
  drain(): void;
  /** Call it once the server has closed. */
  close(): Promise<void>;
}

export async function openStore(
  layout: Layout,
  settings: StoreSettings,
  log: Logger,
): Promise<Store> {
  await layout.prepare();
  const database = new Database<Tables>(await openSqlite(layout.database));
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const background = new Background(log, stopping.signal);
  const close = async (): Promise<void> => {
    stopping.abort();
    await background.settled();
    await database.close();
  };
  try {
    await migrate(database, MIGRATIONS);
    const firstStart = await installOnFirstStart(database, layout);
    const blobs = new Blobs(database, new LocalSegments(layout), background);
    await blobs.recover();

    const metrics = new Metrics('arkvory_');
    const context: StoreContext = {
      settings,
      layout,
      log,
      metrics,
      background,
      database,
      blobs,
      space: new Space(layout, settings),
      transfers: createTransferLimits(settings, metrics),
      ...(await openIdentity({ database, layout, settings, log })),
      stopping: stopping.signal,
    };
    const indexer = new Indexer(database, stopping.signal);
    background.repeat('search indexing', INDEXING_PAUSE_MS, () => indexer.catchUp());
    const api = { dialect: createDialect(context), routes: storeRoutes(context) };
    return {
      firstStart,
      mountOn: (server) => server.mount('', api),
      drain: () => stopping.abort(),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
