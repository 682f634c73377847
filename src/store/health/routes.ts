import { statfs } from 'node:fs/promises';
import { Answer } from '../../base/http/api.js';
import { METRICS_CONTENT_TYPE } from '../../base/metrics.js';
import { storeApi } from '../../contracts/store/api.js';
import type { StoreContext } from '../context.js';
import { StoreError } from '../errors.js';
import { handle } from '../http/handle.js';
import type { StoreRoute } from '../http/handle.js';

type Health = { status: 'ready'; freeBytes: number } | { status: 'unavailable' | 'draining' };

async function checkHealth({ database, layout, log, stopping }: StoreContext): Promise<Health> {
  if (stopping.aborted) return { status: 'draining' };
  try {
    await database.read.selectFrom('installation').select('createdAt').execute();
    const { bavail, bsize } = await statfs(layout.store);
    return { status: 'ready', freeBytes: bavail * bsize };
  } catch (error) {
    log.error({ err: error }, 'health check failed');
    return { status: 'unavailable' };
  }
}

export function healthRoutes(context: StoreContext): StoreRoute[] {
  return [
    handle(storeApi.getLiveness, () => ({ status: 'ok' as const })),

    handle(storeApi.getReadinessStatus, async () => {
      const { status } = await checkHealth(context);
      return status === 'ready' ? { status } : new Answer(503, { status }, { 'retry-after': '2' });
    }),

    handle(storeApi.getReadiness, async () => {
      const health = await checkHealth(context);
      if (health.status !== 'ready') throw new StoreError('unavailable');
      const writable = health.freeBytes >= context.settings.reserveBytes;
      return { status: health.status, writable, role: 'api' as const, sharedDownloads: null };
    }),

    handle(storeApi.getMetrics, async () => {
      const text = await context.metrics.render();
      return new Answer(200, text, { 'content-type': METRICS_CONTENT_TYPE });
    }),
  ];
}
