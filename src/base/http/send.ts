import type { ServerResponse } from 'node:http';
import type { ByteStream } from '../../contracts/operation.js';
import type { Answer, Exchange } from './api.js';
import { RequestFault } from './faults.js';

function isByteStream(body: unknown): body is ByteStream {
  return typeof body === 'object' && body !== null && Symbol.asyncIterator in body;
}

/** Resolves once the system has the bytes, so that their buffer is free again. */
function flush({ incoming, response }: Exchange, chunk: Uint8Array): Promise<void> {
  const { socket } = incoming;
  return new Promise((resolve, reject) => {
    const lost = (): void => reject(new RequestFault('connection_lost'));
    if (socket.destroyed) return lost();
    // A write that is still queued when the connection closes never calls back.
    socket.once('close', lost);
    response.write(chunk, (error) => {
      socket.off('close', lost);
      if (error) lost();
      else resolve();
    });
  });
}

/** Node counts a write that is partly through as activity, so a slow reader is left alone. */
function dropWhenStalled(response: ServerResponse, idleMs: number): void {
  response.setTimeout(idleMs, () => response.writableLength > 0 && response.destroy());
}

export async function send(exchange: Exchange, answer: Answer, idleMs: number): Promise<void> {
  const { incoming, response } = exchange;
  const { status, body } = answer;
  const headers = { ...exchange.responseHeaders, ...answer.headers };

  if (isByteStream(body)) {
    if (incoming.method !== 'HEAD') {
      dropWhenStalled(response, idleMs);
      // The status waits for the first chunk, so that a failure to open can still be answered.
      for await (const chunk of body) {
        if (!response.headersSent) response.writeHead(status, headers);
        await flush(exchange, chunk);
      }
    }
    if (!response.headersSent) response.writeHead(status, headers);
    response.end();
  } else if (body === undefined) {
    response.writeHead(status, headers).end();
  } else {
    const content =
      typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body);
    headers['content-type'] ??= 'application/json; charset=utf-8';
    headers['content-length'] = Buffer.byteLength(content);
    response.writeHead(status, headers).end(content);
  }
}
