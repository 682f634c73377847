import type { AddressInfo } from 'node:net';
import { isIPv6 } from 'node:net';
import type { Server as TlsServer } from 'node:tls';
import proxyAddr from '@fastify/proxy-addr';
import { fastify } from 'fastify';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { PATH_PARAMETER } from '../../contracts/operation.js';
import type { Operation } from '../../contracts/operation.js';
import { ConfigurationError, hasErrorCode, messageOf } from '../errors.js';
import type { Api, Dialect, Exchange } from './api.js';
import { createResponder, dispatch } from './dispatch.js';
import type { Responder } from './dispatch.js';
import { RequestFault } from './faults.js';
import type { FaultKind } from './faults.js';
import type { Certificate } from './tls.js';

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'] as const;
/** Holds the longest path and a cursor, with every character percent-encoded. */
const MAX_HEADER_BYTES = 64 * 1024;
const HANDSHAKE_MS = 10_000;

interface ServerOptions {
  /** With one, the server speaks HTTPS only. */
  certificate?: Certificate;
  /** IP addresses and CIDR ranges. */
  trustedProxies?: readonly string[];
}

interface Mount {
  path: string;
  dialect: Dialect<Operation, unknown>;
}

/** One port, with any number of APIs mounted on it. */
export class HttpServer {
  readonly #app: FastifyInstance;
  /** Longest path first. */
  readonly #mounts: Mount[] = [];
  readonly #running = new Set<Promise<void>>();
  readonly #scheme: string;
  readonly #isTrusted: ((address: string, hop: number) => boolean) | undefined;

  constructor({ certificate, trustedProxies = [] }: ServerOptions = {}) {
    this.#scheme = certificate ? 'https' : 'http';
    if (trustedProxies.length > 0) this.#isTrusted = proxyAddr.compile([...trustedProxies]);
    const http = { maxHeaderSize: MAX_HEADER_BYTES };
    const https = certificate && {
      ...http,
      ...certificate.options,
      handshakeTimeout: HANDSHAKE_MS,
    };
    this.#app = fastify({
      ...(https ? { https } : { http }),
      trustProxy: this.#isTrusted,
      // A limit on the whole request would end healthy uploads. Bodies time out when they stall.
      requestTimeout: 0,
      return503OnClosing: false,
      exposeHeadRoutes: false,
      routerOptions: { maxParamLength: MAX_HEADER_BYTES },
      frameworkErrors: (_error, request, reply) =>
        this.#refuse('malformed_request', request, reply),
    });
    certificate?.keepCurrent(this.#app.server as unknown as TlsServer);
    // Bodies are read after authentication, by the rules of the operation and its dialect.
    for (const method of ['POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS']) {
      this.#app.addHttpMethod(method, { hasBody: false, overrideExisting: true });
    }
    this.#app.setNotFoundHandler((request, reply) => this.#refuseUnrouted(request, reply));
    this.#app.setErrorHandler((_error, request, reply) => {
      this.#refuse('malformed_request', request, reply);
    });
  }

  /** Serves `api` under `path`, which is empty or like `/fleet`. Throws on a duplicate route. */
  mount<Op extends Operation, Caller>(path: string, api: Api<Op, Caller>): void {
    const mount: Mount = { path, dialect: api.dialect };
    this.#mounts.push(mount);
    this.#mounts.sort((a, b) => b.path.length - a.path.length);

    for (const route of api.routes) {
      const { operation } = route;
      const respond = createResponder(api.dialect, route) as Responder<Operation, unknown>;
      const pattern = operation.path.replace(
        PATH_PARAMETER,
        (_match, name, rest) => rest || `:${name}`,
      );
      this.#app.route({
        method: operation.method === 'GET' ? ['GET', 'HEAD'] : operation.method,
        url: path + pattern,
        handler: (request, reply) => this.#serve(mount, operation, respond, request, reply),
      });
    }
  }

  /** Resolves with the address to reach the server at. Port 0 takes a free one. */
  async listen(host: string, port: number): Promise<string> {
    try {
      await this.#app.listen({ host, port });
    } catch (error) {
      const cause = hasErrorCode(error, 'EADDRINUSE')
        ? 'the port is in use. Stop the program that has it, or choose another port.'
        : messageOf(error);
      throw new ConfigurationError(`Cannot listen on ${host}:${port}: ${cause}`);
    }
    const bound = this.#app.server.address() as AddressInfo;
    const reachable = { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host;
    return `${this.#scheme}://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${bound.port}`;
  }

  /** Lets running requests finish for up to `drainMs`, cuts the rest and waits for their handlers. */
  async close(drainMs: number): Promise<void> {
    const { server } = this.#app;
    const deadline = setTimeout(() => server.closeAllConnections(), drainMs);
    // The port stays open meanwhile, so that newcomers hear why they are refused.
    await Promise.all(this.#running);
    const sweep = setInterval(() => server.closeIdleConnections(), 20);
    // This long for the last answers to leave; a connection that never spoke is not idle to Node.
    const stragglers = setTimeout(() => server.closeAllConnections(), 1000);
    await this.#app.close();
    await Promise.all(this.#running);
    for (const timer of [deadline, sweep, stragglers]) clearTimeout(timer);
  }

  #serve(
    mount: Mount,
    operation: Operation | undefined,
    respond: Responder<Operation, unknown>,
    request: FastifyRequest,
    reply: FastifyReply,
  ): void {
    reply.hijack();
    const exchange: Exchange = {
      request,
      incoming: request.raw,
      response: reply.raw,
      mountPath: mount.path,
      operation,
      viaTrustedProxy: this.#isTrusted?.(request.raw.socket.remoteAddress ?? '', 0) ?? false,
      startedAt: performance.now(),
      responseHeaders: {},
      requestId: '',
      caller: undefined,
    };
    const running: Promise<void> = dispatch(mount.dialect, exchange, respond).then(() => {
      this.#running.delete(running);
    });
    this.#running.add(running);
  }

  #refuseUnrouted(request: FastifyRequest, reply: FastifyReply): void {
    const allowed = METHODS.filter((method) => this.#app.findRoute({ method, url: request.url }));
    if (allowed.length > 0) reply.raw.setHeader('allow', allowed.join(', '));
    this.#refuse(allowed.length > 0 ? 'method_not_allowed' : 'route_not_found', request, reply);
  }

  #refuse(kind: FaultKind, request: FastifyRequest, reply: FastifyReply): void {
    const requested = `${request.url.split('?', 1)[0]}/`;
    const mount = this.#mounts.find(({ path }) => requested.startsWith(`${path}/`));
    const respond = (): Promise<never> => Promise.reject(new RequestFault(kind));
    this.#serve(mount ?? this.#mounts.at(-1)!, undefined, respond, request, reply);
  }
}
