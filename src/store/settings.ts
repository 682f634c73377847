import { ConfigurationError } from '../base/errors.js';
import { TLS_VERSIONS } from '../base/http/tls.js';
import { parseBaseUrl, parseOrigin, parseProxy } from '../base/http/addresses.js';
import { LOG_LEVELS } from '../base/log.js';
import {
  about,
  choice,
  flag,
  integer,
  list,
  orZero,
  readSettings,
  text,
} from '../base/settings.js';
import type { Described, Environment, Setting, Settings } from '../base/settings.js';
import { MAX_OBJECT_BYTES } from '../contracts/store/values.js';

const USUAL_MAX_REQUESTS = 128;
const REQUESTS_BESIDE_TRANSFERS = 64;
const MAX_UPLOAD_MS = 1_800_000;

function rate(variable: string): Setting<number> {
  return orZero(integer(variable, 0, 65_536, 2 ** 40));
}

export const STORE_SETTINGS = {
  dataDir: about(
    'The data folder. `arkline store` needs it; `arkline up` uses `./arkline-data`.',
    text('ARKVORY_DATA_DIR', undefined),
  ),
  keysFile: about('A JSON file with further file keys.', text('ARKVORY_KEYS_FILE', undefined)),

  host: about('The address to listen on.', text('ARKVORY_HOST', '127.0.0.1')),
  port: about('The port. 0 takes a free one.', integer('ARKVORY_PORT', 8080, 0, 65_535)),
  publicUrl: about('Where clients reach the store. A proxy in front must strip its path.', {
    variable: 'ARKVORY_PUBLIC_URL',
    expected: 'an HTTP or HTTPS address with no credentials, query or fragment',
    parse: parseBaseUrl,
    fallback: undefined,
  }),
  trustedProxies: about(
    'Proxies whose `X-Forwarded-For`, `-Host`, `-Proto` and `X-Request-Id` count.',
    list('ARKVORY_TRUSTED_PROXIES', 32, 'IP addresses or CIDR ranges', parseProxy),
  ),
  corsOrigins: about(
    'Other web origins whose pages may call the API.',
    list('ARKVORY_CORS_ORIGINS', 16, 'HTTPS or loopback HTTP origins', parseOrigin),
  ),
  tlsCertFile: about(
    'A PEM certificate chain. Turns on HTTPS.',
    text('ARKVORY_TLS_CERT_FILE', undefined),
  ),
  tlsKeyFile: about('Its PEM private key.', text('ARKVORY_TLS_KEY_FILE', undefined)),
  tlsMinVersion: about(
    'The oldest protocol accepted.',
    choice('ARKVORY_TLS_MIN_VERSION', 'TLSv1.2', TLS_VERSIONS),
  ),
  tlsReloadSeconds: about(
    'How often both files are read again. 0: only at the start.',
    orZero(integer('ARKVORY_TLS_RELOAD_SECONDS', 300, 30, 86_400)),
  ),
  allowRegistration: about('Anyone may create an account, which has no rights.', {
    ...flag('ARKVORY_ALLOW_REGISTRATION', false),
    expected: 'exactly `true` to turn it on',
    parse: (value: string) => value === 'true',
  }),

  maxObjectBytes: about(
    'The largest file.',
    integer('ARKVORY_MAX_OBJECT_BYTES', MAX_OBJECT_BYTES, 1, MAX_OBJECT_BYTES),
  ),
  capacityBytes: about(
    'The most that stored content and pending uploads may add up to.',
    integer('ARKVORY_CAPACITY_BYTES', 10 * 2 ** 40, 1, Number.MAX_SAFE_INTEGER),
  ),
  reserveBytes: about(
    'Disk space that uploads leave free. 0: none.',
    integer('ARKVORY_STORAGE_RESERVE_BYTES', 2 ** 30, 0, Number.MAX_SAFE_INTEGER),
  ),

  maxRequests: about(
    'Requests at once. Unset: 128, or all slots plus 64 if that is more.',
    integer('ARKVORY_MAX_REQUESTS', undefined, 1, 4096),
  ),
  maxUploads: about('Upload slots.', integer('ARKVORY_MAX_UPLOADS', 2, 1, 32)),
  uploadsPerPrincipal: about(
    'With this many upload slots, a caller lets others go first.',
    integer('ARKVORY_MAX_UPLOADS_PER_PRINCIPAL', 1, 1, 32),
  ),
  maxDownloads: about('Download slots.', integer('ARKVORY_MAX_DOWNLOADS', 16, 1, 256)),
  downloadsPerPrincipal: about(
    'With this many download slots, a caller lets others go first.',
    integer('ARKVORY_MAX_DOWNLOADS_PER_PRINCIPAL', 4, 1, 256),
  ),
  queueLimit: about(
    'Transfers that may wait for a slot, in each direction.',
    integer('ARKVORY_TRANSFER_QUEUE_LIMIT', 64, 1, 1024),
  ),
  queuePerPrincipal: about(
    'How many of those one caller may have.',
    integer('ARKVORY_TRANSFER_QUEUE_PER_PRINCIPAL', 8, 1, 1024),
  ),
  queueTimeoutMs: about(
    'How long a transfer may wait for a slot.',
    integer('ARKVORY_TRANSFER_QUEUE_TIMEOUT_MS', 20_000, 1, 120_000),
  ),
  uploadRate: about(
    'The rate of all uploads. 0: no limit.',
    rate('ARKVORY_UPLOAD_BYTES_PER_SECOND'),
  ),
  uploadRatePerPrincipal: about(
    "The rate of one caller's uploads.",
    rate('ARKVORY_UPLOAD_BYTES_PER_SECOND_PER_PRINCIPAL'),
  ),
  downloadRate: about(
    'The rate of all downloads. 0: no limit.',
    rate('ARKVORY_DOWNLOAD_BYTES_PER_SECOND'),
  ),
  downloadRatePerPrincipal: about(
    "The rate of one caller's downloads.",
    rate('ARKVORY_DOWNLOAD_BYTES_PER_SECOND_PER_PRINCIPAL'),
  ),
  uploadIdleMs: about(
    'How long a request body may send nothing.',
    integer('ARKVORY_UPLOAD_IDLE_TIMEOUT_MS', 30_000, 1, MAX_UPLOAD_MS),
  ),
  uploadDeadlineMs: about(
    'How long one upload request may last. Unset: as long as bytes arrive.',
    integer('ARKVORY_UPLOAD_DEADLINE_MS', undefined, 1, MAX_UPLOAD_MS),
  ),

  logLevel: about('The least that is logged.', choice('ARKVORY_LOG_LEVEL', 'info', LOG_LEVELS)),
  accessLog: about(
    'A log line for each request. `arkline up` has it off unless set.',
    flag('ARKVORY_ACCESS_LOG', true),
  ),
  drainMs: about(
    'How long running requests may go on after SIGTERM or SIGINT.',
    integer('ARKVORY_DRAIN_TIMEOUT_MS', 30_000, 0, 3_600_000),
  ),
  watchdogSeconds: about(
    'A process that hangs for this long is killed, for its supervisor to restart. 0: never.',
    orZero(integer('ARKVORY_WATCHDOG_SECONDS', 60, 10, 3600)),
  ),
} satisfies Record<string, Described<unknown>>;

/** Variables that promise what the store does not do. To ignore one would mislead. */
export const REFUSED_VARIABLES = {
  ARKVORY_DATABASE_URL: 'PostgreSQL',
  ARKVORY_ROLE: 'reader gateways',
  ARKVORY_GATEWAY_SLOTS: 'reader gateways',
  ARKVORY_GATEWAY_SLOT: 'reader gateways',
  ARKVORY_SHARED_DOWNLOAD_BYTES_PER_SECOND: 'reader gateways',
  ARKVORY_BACKUP_VAULT: 'backups',
  ARKVORY_MIRRORS_FILE: 'mirrors',
  ARKVORY_UPDATE_CONTROL_DIR: 'updates',
  ARKVORY_HUB_URL: 'feedback',
  ARKVORY_WEB_DIR: 'a web console from another folder',
};

type Variables = Settings<typeof STORE_SETTINGS>;
export type StoreSettings = Variables & { readonly maxRequests: number };

function refuseUnsupported(environment: Environment): void {
  for (const [variable, feature] of Object.entries(REFUSED_VARIABLES)) {
    const value = environment[variable]?.trim();
    if (!value || (variable === 'ARKVORY_ROLE' && value === 'api')) continue;
    throw new ConfigurationError(
      `${variable} is set, but this Arkline does not support ${feature}. Unset it to start.`,
    );
  }
}

function requireAgreement(settings: StoreSettings): void {
  const nameOf = (key: keyof Variables): string => STORE_SETTINGS[key].variable;
  if (settings.maxRequests <= settings.maxUploads + settings.maxDownloads) {
    const slots = `${nameOf('maxUploads')} plus ${nameOf('maxDownloads')}`;
    throw new ConfigurationError(`${nameOf('maxRequests')} must be more than ${slots}.`);
  }
  if ((settings.uploadDeadlineMs ?? Infinity) < settings.uploadIdleMs) {
    throw new ConfigurationError(
      `${nameOf('uploadDeadlineMs')} must be at least ${nameOf('uploadIdleMs')}.`,
    );
  }
  if (!settings.tlsCertFile !== !settings.tlsKeyFile) {
    throw new ConfigurationError(`Set both ${nameOf('tlsCertFile')} and ${nameOf('tlsKeyFile')}.`);
  }
}

export function readStoreSettings(
  environment: Environment,
  declared = STORE_SETTINGS,
): StoreSettings {
  refuseUnsupported(environment);
  const variables = readSettings(declared, environment);
  const slots = variables.maxUploads + variables.maxDownloads;
  const usual = Math.max(USUAL_MAX_REQUESTS, slots + REQUESTS_BESIDE_TRANSFERS);
  const settings = { ...variables, maxRequests: variables.maxRequests ?? usual };
  requireAgreement(settings);
  return settings;
}
