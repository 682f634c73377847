import { keepHeapSmall } from '../../base/heap.js';
import { HttpServer } from '../../base/http/server.js';
import { Certificate } from '../../base/http/tls.js';
import type { Logger } from '../../base/log.js';
import { startWatchdog } from '../../base/watchdog.js';
import type { Layout } from '../../store/layout.js';
import { STORE_SETTINGS } from '../../store/settings.js';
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

async function createServer(settings: StoreSettings, log: Logger): Promise<HttpServer> {
  const { tlsCertFile: certFile, tlsKeyFile: keyFile, trustedProxies } = settings;
  if (!certFile || !keyFile) return new HttpServer({ trustedProxies });
  const tls = {
    certFile,
    keyFile,
    minVersion: settings.tlsMinVersion,
    reloadMs: settings.tlsReloadSeconds * 1000,
    namedBy: `${STORE_SETTINGS.tlsCertFile.variable} and ${STORE_SETTINGS.tlsKeyFile.variable}`,
  };
  return new HttpServer({ trustedProxies, certificate: await Certificate.load(tls, log) });
}

/** Opens the store and serves it until told to stop. */
export async function serve(
  layout: Layout,
  settings: StoreSettings,
  log: Logger,
): Promise<Serving> {
  const server = await createServer(settings, log);
  const [store] = await Promise.all([
    openStore(layout, settings, log),
    settings.watchdogSeconds > 0 && startWatchdog(settings.watchdogSeconds),
  ]);
  keepHeapSmall();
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
