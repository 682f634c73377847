import { readFile } from 'node:fs/promises';
import { type Environment, readSettings, text } from '../../base/settings.js';
import type { StoreAccess } from '../../engine/components/definition.js';

const SETTINGS = {
  baseUrl: text('ARKVORY_BASE_URL', 'http://127.0.0.1:8080'),
  token: text('ARKVORY_TOKEN', undefined),
  tokenFile: text('ARKVORY_TOKEN_FILE', undefined),
};

export async function storeFromEnvironment(environment: Environment): Promise<StoreAccess> {
  const { baseUrl, token, tokenFile } = readSettings(SETTINGS, environment);
  if (token !== undefined) return { baseUrl, token };
  if (tokenFile !== undefined)
    return { baseUrl, token: (await readFile(tokenFile, 'utf8')).trim() };
  throw new Error(
    'To reach the store, set ARKVORY_TOKEN or ARKVORY_TOKEN_FILE, and ARKVORY_BASE_URL.',
  );
}
