import { LOG_LEVELS } from '../base/log.js';
import { choice, flag, integer, text } from '../base/settings.js';
import type { Settings } from '../base/settings.js';
import { MAX_OBJECT_BYTES } from '../contracts/store/values.js';

export const STORE_SETTINGS = {
  dataDir: text('ARKVORY_DATA_DIR', undefined),
  keysFile: text('ARKVORY_KEYS_FILE', undefined),
  host: text('ARKVORY_HOST', '127.0.0.1'),
  port: integer('ARKVORY_PORT', 8080, 0, 65_535),
  /** Any value but `true` leaves it off. */
  allowRegistration: {
    ...flag('ARKVORY_ALLOW_REGISTRATION', false),
    parse: (value: string) => value === 'true',
  },

  maxObjectBytes: integer('ARKVORY_MAX_OBJECT_BYTES', MAX_OBJECT_BYTES, 1, MAX_OBJECT_BYTES),
  reserveBytes: integer('ARKVORY_STORAGE_RESERVE_BYTES', 2 ** 30, 0, Number.MAX_SAFE_INTEGER),
  uploadIdleMs: integer('ARKVORY_UPLOAD_IDLE_TIMEOUT_MS', 30_000, 1, 1_800_000),

  logLevel: choice('ARKVORY_LOG_LEVEL', 'info', LOG_LEVELS),
  accessLog: flag('ARKVORY_ACCESS_LOG', true),
  drainMs: integer('ARKVORY_DRAIN_TIMEOUT_MS', 30_000, 0, 3_600_000),
};

export type StoreSettings = Settings<typeof STORE_SETTINGS>;
