import type { IncomingMessage } from 'node:http';
import type { ByteStream } from '../../contracts/operation.js';
import { countShortLived } from '../heap.js';
import { RequestFault } from './faults.js';

/** How long a client may go on sending after it has been answered. */
const LINGER_MS = 5000;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** The length that the request announces. A chunked one has none. */
export function declaredLength({ headers }: IncomingMessage): number | undefined {
  return headers['transfer-encoding'] ? undefined : Number(headers['content-length'] ?? 0);
}

export function mediaType({ headers }: IncomingMessage): string | undefined {
  return headers['content-type']?.split(';', 1)[0]!.trim().toLowerCase();
}

/** The request's bytes. Only time spent waiting for the client counts towards `idleMs`. */
export async function* streamBody(incoming: IncomingMessage, idleMs: number): ByteStream {
  let waiting = true;
  const stall = setTimeout(() => waiting && incoming.destroy(), idleMs);
  try {
    // The connection must outlive a handler that stops reading, to carry its answer.
    for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
      waiting = false;
      yield chunk;
      countShortLived(chunk);
      waiting = true;
      stall.refresh();
    }
  } catch {
    throw new RequestFault('connection_lost');
  } finally {
    clearTimeout(stall);
  }
}

/** Returns `undefined` for an empty body. */
export async function readJson(
  incoming: IncomingMessage,
  limits: { maxJsonBytes: number; bodyIdleMs: number },
): Promise<unknown> {
  const length = declaredLength(incoming);
  if (length === 0) return undefined;
  if (mediaType(incoming) !== 'application/json') throw new RequestFault('unsupported_media_type');
  if ((length ?? 0) > limits.maxJsonBytes) throw new RequestFault('body_too_large');

  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of streamBody(incoming, limits.bodyIdleMs)) {
    size += chunk.length;
    if (size > limits.maxJsonBytes) throw new RequestFault('body_too_large');
    chunks.push(chunk);
  }
  if (size === 0) return undefined;
  try {
    // The decoder drops a byte-order mark.
    return JSON.parse(utf8.decode(Buffer.concat(chunks)));
  } catch {
    throw new RequestFault('malformed_json');
  }
}

/**
 * Drops what an early answer left unread. Closing at once could reset the connection before the
 * client has seen that answer.
 */
export function discardUnread(incoming: IncomingMessage): void {
  if (incoming.destroyed) return;
  incoming.resume();
  if (incoming.complete) return;
  setTimeout(() => incoming.complete || incoming.destroy(), LINGER_MS).unref();
}
