import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import type { ScryptOptions } from 'node:crypto';
import { promisify } from 'node:util';
import pLimit from 'p-limit';
import { StoreError } from '../errors.js';

/**
 * One of OWASP's equal choices for scrypt. It takes just over 32 MiB, which the C library gives
 * back to the system at once. A smaller block would stay with every thread that had used one.
 */
const COST = { N: 2 ** 15, r: 8, p: 3 };
const MAX_MEMORY_BYTES = 64 * 2 ** 20;
const KEY_BYTES = 32;
const MAX_WAITING = 16;

const deriveKey = promisify<string, Buffer, number, ScryptOptions, Buffer>(scrypt);
/** One at a time: hashing shares its threads with file transfers, and must not starve them. */
const inTurn = pLimit(1);

async function derive(password: string, salt: Buffer, cost: typeof COST): Promise<Buffer> {
  if (inTurn.pendingCount >= MAX_WAITING) throw new StoreError('busy');
  const options = { ...cost, maxmem: MAX_MEMORY_BYTES };
  return inTurn(deriveKey, password.normalize('NFKC'), salt, KEY_BYTES, options);
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16);
  const key = await derive(password, salt, COST);
  return ['scrypt', COST.N, COST.r, COST.p, salt.toString('hex'), key.toString('hex')].join('$');
}

/** Takes as long without a stored hash, so that timing does not reveal which names exist. */
export async function verifyPassword(password: string, stored?: string): Promise<boolean> {
  if (stored === undefined) {
    await hashPassword(password);
    return false;
  }
  const [, N, r, p, salt, expected] = stored.split('$');
  const cost = { N: Number(N), r: Number(r), p: Number(p) };
  const key = await derive(password, Buffer.from(salt!, 'hex'), cost);
  return timingSafeEqual(key, Buffer.from(expected!, 'hex'));
}
