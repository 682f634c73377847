import { setFlagsFromString } from 'node:v8';
import { HttpServer } from '../../base/http/server.js';
import type { Logger } from '../../base/log.js';
import type { Layout } from '../../store/layout.js';
import type { StoreSettings } from '../../store/settings.js';
import { openStore } from '../../store/store.js';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

export interface Serving {
  readonly baseUrl: string;
  readonly firstStart: boolean;
  /** Begins what SIGINT and SIGTERM begin. */
  stop(): void;
  /** Resolves once running requests have drained and everything is closed. */
  readonly stopped: Promise<void>;
}

/** Opens the store and serves it until told to stop. */
export async function serve(
  layout: Layout,
  settings: StoreSettings,
  log: Logger,
): Promise<Serving> {
  // Under load V8 would let the heap grow to five times what is live in it.
  setFlagsFromString('--heap-growing-percent=30');
  const store = await openStore(layout, settings, log);
  const server = new HttpServer();
  let baseUrl: string;
  try {
    store.mountOn(server);
    baseUrl = await server.listen(settings.host, settings.port);
  } catch (error) {
    await store.close();
    throw error;
  }

  let stop!: () => void;
  const stopped = new Promise<void>((resolve) => (stop = resolve)).then(async () => {
    // With the listeners gone, a second signal ends the process at once, which loses nothing.
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
    log.info('stopping');
    store.drain();
    await server.close(settings.drainMs);
    await store.close();
  });
  for (const signal of STOP_SIGNALS) process.on(signal, stop);
  return { baseUrl, firstStart: store.firstStart, stop, stopped };
}
