// Limits on guessing passwords and on registering. They live in memory, and a restart resets them.
import ipaddr from 'ipaddr.js';
import { LRUCache } from 'lru-cache';
import type { Failure } from '../../contracts/store/errors.js';
import { StoreError } from '../errors.js';

/** Milliseconds that never run backwards. */
type Clock = () => number;

const MAX_TRACKED = 10_000;

const SCORE_DECAY_MS = 6000;
const FREE_SCORE = 20;
const FIRST_LOCKOUT_MS = 1000;
const MAX_LOCKOUT_MS = 120_000;
/** The first score whose lockout is the longest. */
const MAX_SCORE = FREE_SCORE + 8;

interface Throttle {
  /** Throws unless an attempt is allowed now. */
  check(key: string): void;
  charge(key: string): void;
}

function refuseFor(waitMs: number, failure: Failure): void {
  if (waitMs > 0) throw new StoreError(failure, { retryAfterSeconds: Math.ceil(waitMs / 1000) });
}

/** A token bucket for each key, kept as the time at which it is full again. */
function buckets(now: Clock, failure: Failure, burst: number, refillMs: number): Throttle {
  const fullAt = new LRUCache<string, number>({ max: MAX_TRACKED });
  const owedMs = (key: string): number => Math.max((fullAt.get(key) ?? 0) - now(), 0);
  return {
    check: (key) => refuseFor(owedMs(key) - (burst - 1) * refillMs, failure),
    charge: (key) => void fullAt.set(key, now() + owedMs(key) + refillMs),
  };
}

/** A score does not decay during its lockout: waiting one out must not shorten the next. */
function lockouts(now: Clock): Throttle {
  const states = new LRUCache<string, { score: number; lockedUntil: number }>({ max: MAX_TRACKED });
  return {
    check: (key) => refuseFor((states.get(key)?.lockedUntil ?? 0) - now(), 'login_attempts'),
    charge(key) {
      const last = states.get(key);
      const left = last ? last.score - (now() - last.lockedUntil) / SCORE_DECAY_MS : 0;
      const score = Math.min(Math.max(left, 0) + 1, MAX_SCORE);
      const excess = Math.ceil(score) - FREE_SCORE;
      const lockoutMs = excess > 0 ? FIRST_LOCKOUT_MS * 2 ** (excess - 1) : 0;
      states.set(key, { score, lockedUntil: now() + Math.min(lockoutMs, MAX_LOCKOUT_MS) });
    },
  };
}

/** One subscriber holds a whole IPv6 /64. */
export function networkOf(address: string): string {
  if (!ipaddr.isValid(address)) return address;
  const parsed = ipaddr.process(address);
  return parsed instanceof ipaddr.IPv6 ? parsed.parts.slice(0, 4).join(':') : parsed.toString();
}

/** The throttles that one attempt answers to, each with its key. */
export class Attempt {
  constructor(private readonly limits: [Throttle, string][]) {}

  check(): void {
    for (const [throttle, key] of this.limits) throttle.check(key);
  }

  charge(): void {
    for (const [throttle, key] of this.limits) throttle.charge(key);
  }
}

export interface Throttles {
  signIn(address: string, name: string): Attempt;
  registration(address: string): Attempt;
  passwordChange(userId: string): Attempt;
}

export function createThrottles(now: Clock = () => performance.now()): Throttles {
  const signInsByAddress = buckets(now, 'login_attempts', 10, 15_000);
  const signInsByName = lockouts(now);
  const registrationsByAddress = buckets(now, 'registration_attempts', 3, 20 * 60_000);
  const registrations = buckets(now, 'registration_attempts', 20, 3 * 60_000);
  const passwordChanges = buckets(now, 'password_attempts', 5, 60_000);
  return {
    signIn: (address, name) =>
      new Attempt([
        [signInsByAddress, networkOf(address)],
        [signInsByName, name.toLowerCase()],
      ]),
    registration: (address) =>
      new Attempt([
        [registrationsByAddress, networkOf(address)],
        [registrations, 'all'],
      ]),
    passwordChange: (userId) => new Attempt([[passwordChanges, userId]]),
  };
}
