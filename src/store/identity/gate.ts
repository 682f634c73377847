// What identity does at the HTTP edge, before and after an operation's handler.
import type { Exchange } from '../../base/http/api.js';
import type { StoreOperation } from '../../contracts/store/declare.js';
import { FAILURES } from '../../contracts/store/errors.js';
import type { Failure } from '../../contracts/store/errors.js';
import type { StoreContext } from '../context.js';
import { StoreError } from '../errors.js';
import type { Caller } from './caller.js';
import { recordSecurityEvent } from './security-audit.js';
import { networkOf } from './throttles.js';

const BEARER = /^Bearer +(.{32,512})$/i;
const MAX_SIGN_INS = 16;
const SIGN_IN_BODY_MS = 10_000;

type StoreExchange = Exchange<StoreOperation, Caller | undefined>;

export class Gate {
  /** The sign-ins and registrations in flight, each with the deadline for its body. */
  readonly #signIns = new Map<StoreExchange, NodeJS.Timeout>();

  constructor(private readonly context: StoreContext) {}

  /** Returns who is calling, or `undefined` where the operation does not ask. */
  async enter(exchange: StoreExchange, operation: StoreOperation): Promise<Caller | undefined> {
    const { access } = operation;
    const { authenticator } = this.context;
    if (access.kind === 'public') {
      if (operation.body) this.#admitSignIn(exchange);
      return undefined;
    }

    const { authorization } = exchange.incoming.headers;
    if (authorization) {
      const secret = BEARER.exec(authorization)?.[1];
      if (!secret) throw new StoreError('credential_invalid');
      return await authenticator.authenticate(secret);
    }
    const { token } = exchange.request.query as { token?: unknown };
    const takesLink = access.kind === 'repository' && access.link;
    if (!takesLink || typeof token !== 'string') throw new StoreError('credential_missing');
    return await authenticator.authenticate(token, 'link');
  }

  /** Audits throttled attempts, and forbidden ones on accounts and credentials. */
  refused({ operation, caller, request }: StoreExchange, code: Failure): void {
    if (operation?.surface !== 'administration' && operation?.surface !== 'identity') return;
    const [status] = FAILURES[code];
    if (status !== 403 && status !== 429) return;
    const address = request.ip;
    const target = operation.id;
    const refusal = { outcome: 'denied', code } as const;
    const subject = [caller?.actor, networkOf(address), target, code].join(' ');
    this.context.notes.take(subject, (tx) =>
      recordSecurityEvent(tx, { address, caller }, { action: 'access.deny', target, refusal }),
    );
  }

  leave(exchange: StoreExchange): void {
    if (this.#signIns.size === 0) return;
    clearTimeout(this.#signIns.get(exchange));
    this.#signIns.delete(exchange);
  }

  /** Callers without a credential may hold only a few requests open, and not for long. */
  #admitSignIn(exchange: StoreExchange): void {
    if (this.#signIns.size >= MAX_SIGN_INS) throw new StoreError('busy');
    const { incoming } = exchange;
    const deadline = setTimeout(() => incoming.complete || incoming.destroy(), SIGN_IN_BODY_MS);
    this.#signIns.set(exchange, deadline);
  }
}
