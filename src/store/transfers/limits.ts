import type { Metrics } from '../../base/metrics.js';
import type { StoreSettings } from '../settings.js';
import { Admission } from './admission.js';
import { Bandwidth } from './bandwidth.js';

/** A transfer of at most this size counts as a plain request, and takes no slot. */
export const MAX_PLAIN_BYTES = 256 * 1024;

export interface Direction {
  readonly admission: Admission;
  readonly bandwidth: Bandwidth;
}

export type TransferLimits = Record<'uploads' | 'downloads', Direction>;

function expose(metrics: Metrics, { uploads, downloads }: TransferLimits): void {
  const gauge = (name: string, help: string, read: (direction: Direction) => number): void =>
    metrics.gaugeBy('direction', name, help, () => ({
      upload: read(uploads),
      download: read(downloads),
    }));
  gauge('transfer_active', 'Slots in use.', ({ admission }) => admission.status.active);
  gauge('transfer_queue_depth', 'Transfers waiting.', ({ admission }) => admission.status.waiting);
}

export function createTransferLimits(settings: StoreSettings, metrics: Metrics): TransferLimits {
  const admission = (capacity: number, share: number): Admission =>
    new Admission({
      capacity,
      perPrincipalCapacity: Math.min(share, capacity),
      waitingCapacity: settings.queueLimit,
      perPrincipalWaitingCapacity: Math.min(settings.queuePerPrincipal, settings.queueLimit),
      timeoutMs: settings.queueTimeoutMs,
    });
  const limits = {
    uploads: {
      admission: admission(settings.maxUploads, settings.uploadsPerPrincipal),
      bandwidth: new Bandwidth(settings.uploadRate, settings.uploadRatePerPrincipal),
    },
    downloads: {
      admission: admission(settings.maxDownloads, settings.downloadsPerPrincipal),
      bandwidth: new Bandwidth(settings.downloadRate, settings.downloadRatePerPrincipal),
    },
  };
  expose(metrics, limits);
  return limits;
}
