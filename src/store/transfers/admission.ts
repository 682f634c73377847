import type { TransferStatus } from '../../contracts/store/health.js';
import { StoreError } from '../errors.js';

export interface AdmissionLimits {
  readonly capacity: number;
  /** A caller that holds this many slots lets the others go first. Alone, it may hold them all. */
  readonly perPrincipalCapacity: number;
  readonly waitingCapacity: number;
  readonly perPrincipalWaitingCapacity: number;
  readonly timeoutMs: number;
}

/** Gives the slot back. Call it once. */
export type Release = () => void;

/** Requests with the same key share a slot, and a place in the queue. */
type Key = string | symbol;
type Waiter = (release: Release) => void;
type Places = Map<Key, Set<Waiter>>;

/** A fixed number of slots with a bounded queue, in which callers take turns. */
export class Admission {
  readonly #slots = new Map<Key, { principal: string; users: number }>();
  /** By caller, the one whose turn is next first. */
  readonly #queue = new Map<string, Places>();
  readonly #counts = { rejected: 0, timedOut: 0, cancelled: 0 };

  constructor(private readonly limits: AdmissionLimits) {}

  get status(): TransferStatus['admission'] {
    return { active: this.#slots.size, waiting: this.#waiting, ...this.limits, ...this.#counts };
  }

  /** While anyone waits, a request queues even if its key has a slot, so that the slot comes free. */
  async enter(principal: string, signal: AbortSignal, key: Key = Symbol()): Promise<Release> {
    signal.throwIfAborted();
    if (this.#queue.size === 0 && this.#fits(key)) return this.#occupy(principal, key);

    const waiters = this.#placeOf(principal, key);
    return new Promise((resolve, reject) => {
      const stopWaiting = (): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', cancel);
      };
      const waiter: Waiter = (release) => {
        stopWaiting();
        resolve(release);
      };
      const giveUp = (count: 'timedOut' | 'cancelled', error: unknown): void => {
        stopWaiting();
        this.#counts[count]++;
        waiters.delete(waiter);
        if (waiters.size === 0) this.#leaveQueue(principal, key);
        reject(error);
      };
      const cancel = (): void => giveUp('cancelled', signal.reason);
      const timeOut = (): void => giveUp('timedOut', new StoreError('busy'));
      const timer = setTimeout(timeOut, this.limits.timeoutMs);
      signal.addEventListener('abort', cancel);
      waiters.add(waiter);
    });
  }

  get #waiting(): number {
    return [...this.#queue.values()].reduce((sum, places) => sum + places.size, 0);
  }

  #fits(key: Key): boolean {
    return this.#slots.has(key) || this.#slots.size < this.limits.capacity;
  }

  #placeOf(principal: string, key: Key): Set<Waiter> {
    const places: Places = this.#queue.get(principal) ?? new Map();
    if (!places.has(key)) {
      const { waitingCapacity, perPrincipalWaitingCapacity } = this.limits;
      if (this.#waiting >= waitingCapacity || places.size >= perPrincipalWaitingCapacity) {
        this.#counts.rejected++;
        throw new StoreError('busy');
      }
      places.set(key, new Set());
      this.#queue.set(principal, places);
    }
    return places.get(key)!;
  }

  #leaveQueue(principal: string, key: Key): void {
    const places = this.#queue.get(principal)!;
    places.delete(key);
    if (places.size === 0) this.#queue.delete(principal);
  }

  #occupy(principal: string, key: Key): Release {
    const slot = this.#slots.get(key) ?? { principal, users: 0 };
    this.#slots.set(key, slot);
    slot.users++;
    return () => {
      if (--slot.users > 0) return;
      this.#slots.delete(key);
      this.#admitWaiting();
    };
  }

  #admitWaiting(): void {
    while (this.#queue.size > 0 && this.#slots.size < this.limits.capacity) {
      const principals = [...this.#queue.keys()];
      const principal = principals.find((each) => this.#isBelowShare(each)) ?? principals[0]!;
      const places = this.#queue.get(principal)!;
      const [key, waiters] = places.entries().next().value!;
      this.#leaveQueue(principal, key);
      // To the back of the line.
      if (this.#queue.delete(principal)) this.#queue.set(principal, places);
      for (const waiter of waiters) waiter(this.#occupy(principal, key));
    }
  }

  #isBelowShare(principal: string): boolean {
    const held = [...this.#slots.values()].filter((slot) => slot.principal === principal);
    return held.length < this.limits.perPrincipalCapacity;
  }
}
