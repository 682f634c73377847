import { readFile } from 'node:fs/promises';
import { createSecureContext } from 'node:tls';
import type { SecureContextOptions, Server } from 'node:tls';
import { ConfigurationError, messageOf } from '../errors.js';
import type { Logger } from '../log.js';

export const TLS_VERSIONS = ['TLSv1.2', 'TLSv1.3'] as const;

export interface TlsSettings {
  readonly certFile: string;
  readonly keyFile: string;
  readonly minVersion: (typeof TLS_VERSIONS)[number];
  /** 0 for never. */
  readonly reloadMs: number;
  /** The names of the two file settings, for error messages. */
  readonly namedBy: string;
}

async function readPair(settings: TlsSettings): Promise<SecureContextOptions> {
  try {
    const options = {
      cert: await readFile(settings.certFile, 'utf8'),
      key: await readFile(settings.keyFile, 'utf8'),
      minVersion: settings.minVersion,
    };
    if (!options.cert || !options.key) throw new Error('A file is empty.');
    // Throws unless both parse and belong together.
    createSecureContext(options);
    return options;
  } catch (error) {
    throw new ConfigurationError(
      `${settings.namedBy} must name a PEM certificate and its key: ${messageOf(error)}`,
    );
  }
}

/** A certificate that follows its files, so that a renewal needs no restart. */
export class Certificate {
  private constructor(
    private readonly settings: TlsSettings,
    private readonly log: Logger,
    public options: SecureContextOptions,
  ) {}

  static async load(settings: TlsSettings, log: Logger): Promise<Certificate> {
    return new Certificate(settings, log, await readPair(settings));
  }

  /** Open connections keep the certificate that they began with. */
  keepCurrent(server: Server): void {
    if (this.settings.reloadMs === 0) return;
    const timer = setInterval(() => void this.#reload(server), this.settings.reloadMs).unref();
    server.once('close', () => clearInterval(timer));
  }

  async #reload(server: Server): Promise<void> {
    try {
      const options = await readPair(this.settings);
      if (options.cert === this.options.cert && options.key === this.options.key) return;
      server.setSecureContext(options);
      this.options = options;
      this.log.info('loaded a new TLS certificate');
    } catch (error) {
      this.log.error({ cause: messageOf(error) }, 'kept the previous TLS certificate');
    }
  }
}
