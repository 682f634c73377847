import { createHash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { Hasher, Transport, TransportResponse } from './types.js';

export function createSha256(): Hasher {
  const hash = createHash('sha256');
  return { update: (bytes) => void hash.update(bytes), hex: () => hash.digest('hex') };
}

/** Node's own client: loading `fetch` or undici would add a third to a command's start. */
export const defaultTransport: Transport = async (request) => {
  const { method, url, body, signal, stallTimeoutMs } = request;
  const http = await (url.protocol === 'https:' ? import('node:https') : import('node:http'));
  const size = body instanceof Uint8Array ? body.length : body?.size;
  const headers = { ...request.headers, ...(size !== undefined && { 'content-length': size }) };

  return new Promise((resolve, reject) => {
    const outgoing = http.request(url, { method, headers, signal, timeout: stallTimeoutMs });
    let incoming: IncomingMessage | undefined;
    outgoing.on('error', reject);
    outgoing.on('timeout', () => {
      (incoming ?? outgoing).destroy(new Error(`nothing moved for ${stallTimeoutMs} ms`));
    });
    outgoing.on('response', (response) => {
      incoming = response;
      // A refusal can arrive while the body is still being sent.
      response.on('end', () => outgoing.writableEnded || outgoing.destroy());
      resolve({
        status: response.statusCode!,
        headers: response.headers as TransportResponse['headers'],
        body: response,
      });
    });
    if (body === undefined || body instanceof Uint8Array) {
      outgoing.end(body);
      return;
    }
    pipeline(body.stream(), outgoing).catch((error: Error) => {
      reject(error);
      outgoing.destroy(error);
    });
  });
};
