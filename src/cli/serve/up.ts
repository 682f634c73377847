import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createTerminalLog } from '../../base/log.js';
import { ensureSecretFile, readSecretFile } from '../../base/secrets.js';
import { VERSION } from '../../base/version.js';
import { Layout } from '../../store/layout.js';
import { readStoreSettings, STORE_SETTINGS } from '../../store/settings.js';
import { serve } from './serve.js';
import type { Serving } from './serve.js';

/** A line for each request would bury what a person is meant to read. */
const UP_SETTINGS = {
  ...STORE_SETTINGS,
  accessLog: { ...STORE_SETTINGS.accessLog, fallback: false },
};

const FLEET_TOKEN_FILES = ['operator-token.txt', 'node-token.txt'];

export interface UpOptions {
  data?: string;
  port?: number;
}

export interface Up extends Serving {
  readonly layout: Layout;
  /** Missing if the operator has moved its file away. */
  readonly recoveryKey: string | undefined;
}

function banner(baseUrl: string, layout: Layout): string {
  const places: [string, string][] = [
    ['Data', layout.root],
    ['Password of admin', layout.adminPassword],
    ['Recovery key', layout.recoveryKey],
  ];
  const lines = places
    .filter(([, path]) => existsSync(path))
    .map(([label, path]) => `  ${label.padEnd(19)}${path}\n`);
  return `Arkline ${VERSION} is ready at ${baseUrl}\n\n${lines.join('')}\nPress Ctrl+C to stop.\n`;
}

/** Resolves once requests are being served. Options win over variables. */
export async function startUp(options: UpOptions): Promise<Up> {
  const variables = readStoreSettings(process.env, UP_SETTINGS);
  const settings = { ...variables, port: options.port ?? variables.port };
  const layout = new Layout(options.data ?? settings.dataDir ?? 'arkline-data');

  const serving = await serve(layout, settings, createTerminalLog(settings.logLevel));
  try {
    for (const name of FLEET_TOKEN_FILES) await ensureSecretFile(join(layout.config, name));
    const recoveryKey = await readSecretFile(layout.recoveryKey);
    process.stdout.write(banner(serving.baseUrl, layout));
    return { ...serving, layout, recoveryKey };
  } catch (error) {
    serving.stop();
    throw error;
  }
}
