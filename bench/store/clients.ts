import { createHash } from 'node:crypto';
import { ARKLINE, run } from '../programs.js';
import type { Server } from './servers.js';

/** For curl and wrk. */
export function authArguments({ token }: Server): string[] {
  return token ? ['-H', `Authorization: Bearer ${token}`] : [];
}

export function curl(server: Server, args: string[]): Promise<string> {
  return run('curl', ['--fail', '--silent', '--show-error', ...authArguments(server), ...args]);
}

export function cli({ url, token }: Server, args: string[]): Promise<string> {
  const env = { ARKVORY_BASE_URL: url, ARKVORY_TOKEN: token };
  return run(process.execPath, [ARKLINE, 'repo', '--repository', 'releases', ...args], env);
}

export async function request(
  server: Server,
  method: 'GET' | 'PUT',
  name: string,
  body?: string,
): Promise<Response> {
  const headers = server.token ? { authorization: `Bearer ${server.token}` } : undefined;
  const url = server.url + server.pathOf(method, name);
  const response = await fetch(url, { method, headers, ...(body && { body }) });
  if (!response.ok) throw new Error(`${method} of ${name} gave ${response.status}.`);
  return response;
}

export async function digestOf(bytes: AsyncIterable<Uint8Array>): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of bytes) hash.update(chunk);
  return hash.digest('hex');
}
