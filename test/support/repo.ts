import { createServer, request as httpRequest } from 'node:http';
import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { ROOT, scratchFolder, start } from './cli.js';
import type { StartOptions } from './cli.js';

export const ARKVORYCTL = join(ROOT, 'dist/bin/arkvoryctl.js');

/** `arkvoryctl` in a fresh working folder, with a home of its own and no inherited settings. */
export function repoCli(env: Record<string, string> = {}) {
  const cwd = scratchFolder();
  const home = join(scratchFolder(), 'home');
  const unset = { ARKVORY_BASE_URL: '', ARKVORY_TOKEN: '', ARKVORY_TOKEN_FILE: '' };
  const environment = { ...unset, ARKVORY_CLI_HOME: home, ...env };
  const begin = (args: string | string[], options: StartOptions = {}) =>
    start(process.execPath, [ARKVORYCTL, ...(Array.isArray(args) ? args : args.split(' '))], {
      cwd,
      ...options,
      env: { ...environment, ...options.env },
    });

  return {
    cwd,
    home,
    environment,
    begin,
    /** What a command that must succeed prints. */
    json: async (args: string | string[], options?: StartOptions) => {
      const { code, stdout, stderr } = await begin(args, options).done;
      expect(code, stderr).toBe(0);
      return JSON.parse(stdout);
    },
    /** What a command that must fail reports. */
    failure: async (args: string, options?: StartOptions) => {
      const { code, stdout, stderr } = await begin(`${args} --json`, options).done;
      expect(stdout).toBe('');
      const { error } = JSON.parse(stderr);
      expect(error.exitCode).toBe(code);
      return error;
    },
  };
}

export function repoCliOf(store: { url: string; recoveryKey: string }, url = store.url) {
  return repoCli({ ARKVORY_BASE_URL: url, ARKVORY_TOKEN: store.recoveryKey });
}

/** A server on loopback for the length of the current test. */
export async function mockServer(listener: RequestListener) {
  const server = createServer(listener);
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Passes a request on to the store. `relay` may tamper with the body of the answer. */
export function forward(
  storeUrl: string,
  incoming: IncomingMessage,
  response: ServerResponse,
  relay = (answer: IncomingMessage) => void answer.pipe(response),
) {
  const { method, headers, url } = incoming;
  const outgoing = httpRequest(storeUrl + url, { method, headers, agent: false }, (answer) => {
    response.writeHead(answer.statusCode!, answer.headers);
    relay(answer.on('error', () => response.destroy()));
  });
  response.on('close', () => outgoing.destroy());
  incoming.pipe(outgoing.on('error', () => response.destroy()));
}
