import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import { StoreError } from '../errors.js';

/** One of OWASP's equal choices for scrypt, taken for its small memory: 16 MiB. */
const COST = { N: 2 ** 14, r: 8, p: 5 };
const KEY_BYTES = 32;
const MAX_WAITING = 16;

let queue: Promise<unknown> = Promise.resolve();
let waiting = 0;

/** One at a time: hashing shares its threads with file transfers, and must not starve them. */
async function derive(password: string, salt: Buffer, cost: typeof COST): Promise<Buffer> {
  if (waiting >= MAX_WAITING) throw new StoreError('busy');
  const run = (): Promise<Buffer> =>
    new Promise((resolve, reject) => {
      scrypt(password.normalize('NFKC'), salt, KEY_BYTES, cost, (error, key) =>
        error ? reject(error) : resolve(key),
      );
    });
  const key = queue.then(run, run);
  queue = key;
  waiting++;
  return key.finally(() => waiting--);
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
