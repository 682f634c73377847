import { hash, randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { writeFileDurably } from './durable.js';
import { hasErrorCode } from './errors.js';

export const OWNER_ONLY_FILE = 0o600;

/** 256 random bits. */
export function randomSecret(encoding: 'hex' | 'base64url'): string {
  return randomBytes(32).toString(encoding);
}

/** The form in which a random secret is kept. A password needs a slow hash instead. */
export function hashSecret(secret: string): string {
  return hash('sha256', secret);
}

/** Returns `undefined` if the file is missing or blank. */
export async function readSecretFile(path: string): Promise<string | undefined> {
  try {
    return (await readFile(path, 'utf8')).trim() || undefined;
  } catch (error) {
    if (hasErrorCode(error, 'ENOENT')) return undefined;
    throw error;
  }
}

/** The secret in the file, which is created for its owner alone if it holds none. */
export async function ensureSecretFile(
  path: string,
  secret = randomSecret('hex'),
): Promise<string> {
  const existing = await readSecretFile(path);
  if (existing) return existing;
  await writeFileDurably(path, `${secret}\n`, OWNER_ONLY_FILE);
  return secret;
}
