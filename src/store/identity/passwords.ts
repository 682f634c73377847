import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import type { ScryptOptions } from 'node:crypto';
import { promisify } from 'node:util';
import pLimit from 'p-limit';
import { StoreError } from '../errors.js';

/** One of OWASP's equal choices for scrypt, taken for its small memory: 16 MiB. */
const COST = { N: 2 ** 14, r: 8, p: 5 };
const KEY_BYTES = 32;
const MAX_WAITING = 16;

const deriveKey = promisify<string, Buffer, number, ScryptOptions, Buffer>(scrypt);
/** One at a time: hashing shares its threads with file transfers, and must not starve them. */
const inTurn = pLimit(1);

async function derive(password: string, salt: Buffer, cost: typeof COST): Promise<Buffer> {
  if (inTurn.pendingCount >= MAX_WAITING) throw new StoreError('busy');
  return inTurn(deriveKey, password.normalize('NFKC'), salt, KEY_BYTES, cost);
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
