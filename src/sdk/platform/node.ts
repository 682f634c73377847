import { createHash } from 'node:crypto';
import type { ClientRequest, IncomingMessage } from 'node:http';
import type { Hasher, RequestBody, Transport, TransportResponse } from './types.js';

const CONNECT_TIMEOUT_MS = 10_000;

export function createSha256(): Hasher {
  const hash = createHash('sha256');
  return { update: (bytes) => void hash.update(bytes), hex: () => hash.digest('hex') };
}

/** Waits for each chunk to leave, because the source may then use its memory again. */
async function writeBody(outgoing: ClientRequest, body: RequestBody): Promise<void> {
  let wake = (): void => {};
  outgoing.once('close', () => wake());
  let sent = 0;
  for await (const chunk of body.stream()) {
    if (outgoing.destroyed) return;
    await new Promise<void>((resolve) => {
      wake = resolve;
      outgoing.write(chunk, () => resolve());
    });
    sent += chunk.length;
    body.onSent(sent);
  }
  outgoing.end();
}

/** Node's own client: loading `fetch` or undici would add a third to a command's start. */
export const defaultTransport: Transport = async (request) => {
  const { method, url, body, signal, stallTimeoutMs } = request;
  const http = await (url.protocol === 'https:' ? import('node:https') : import('node:http'));
  const headers = { ...request.headers, ...(body && { 'content-length': body.size }) };
  const timeout = Math.min(CONNECT_TIMEOUT_MS, stallTimeoutMs);

  return new Promise((resolve, reject) => {
    const outgoing = http.request(url, { method, headers, signal, timeout });
    // This one takes over once the socket is connected.
    outgoing.setTimeout(stallTimeoutMs);
    let incoming: IncomingMessage | undefined;
    outgoing.on('error', reject);
    outgoing.on('timeout', () => {
      const waitedMs = outgoing.socket?.connecting ? timeout : stallTimeoutMs;
      (incoming ?? outgoing).destroy(new Error(`nothing moved for ${waitedMs} ms`));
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
    if (!body) {
      outgoing.end();
      return;
    }
    writeBody(outgoing, body).catch((error: Error) => {
      reject(error);
      outgoing.destroy(error);
    });
  });
};
