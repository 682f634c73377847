import { Answer } from '../../base/http/api.js';
import { METRICS_CONTENT_TYPE } from '../../base/metrics.js';
import { storeApi } from '../../contracts/store/api.js';
import type { TransferStatus } from '../../contracts/store/health.js';
import { usedBytes } from '../blobs/space.js';
import type { StoreContext } from '../context.js';
import { StoreError } from '../errors.js';
import { handle } from '../http/handle.js';
import type { StoreRoute } from '../http/handle.js';
import type { Direction } from '../transfers/limits.js';

type Health = 'ready' | 'unavailable' | 'draining';

async function checkHealth({ database, space, log, stopping }: StoreContext): Promise<Health> {
  if (stopping.aborted) return 'draining';
  try {
    // These throw if the catalog or the data folder is out of reach.
    await usedBytes(database.read);
    space.freeBytes();
    return 'ready';
  } catch (error) {
    log.error({ err: error }, 'health check failed');
    return 'unavailable';
  }
}

function statusOf({ admission, bandwidth }: Direction): TransferStatus {
  return { admission: admission.status, bandwidth: bandwidth.status };
}

export function healthRoutes(context: StoreContext): StoreRoute[] {
  const { metrics, space, database, transfers } = context;
  metrics.gauge('disk_free_bytes', 'Free space for the data folder.', () => space.freeBytes());
  metrics.gauge('capacity_used_bytes', 'Stored content plus pending uploads.', () =>
    usedBytes(database.read),
  );

  return [
    handle(storeApi.getLiveness, () => ({ status: 'ok' as const })),

    handle(storeApi.getReadinessStatus, async () => {
      const status = await checkHealth(context);
      return status === 'ready' ? { status } : new Answer(503, { status }, { 'retry-after': '2' });
    }),

    handle(storeApi.getReadiness, async () => {
      const status = await checkHealth(context);
      if (status !== 'ready') throw new StoreError('unavailable');
      return {
        status,
        writable: space.hasRoomFor(0),
        role: 'api' as const,
        sharedDownloads: null,
        transfers: {
          uploads: statusOf(transfers.uploads),
          downloads: statusOf(transfers.downloads),
        },
      };
    }),

    handle(storeApi.getMetrics, async () => {
      return new Answer(200, await metrics.render(), { 'content-type': METRICS_CONTENT_TYPE });
    }),
  ];
}
