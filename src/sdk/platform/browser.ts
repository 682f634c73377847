import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import type { Hasher, RequestBody, Transport } from './types.js';

/** Web Crypto cannot hash a stream. */
export function createSha256(): Hasher {
  const hash = sha256.create();
  return { update: (bytes) => void hash.update(bytes), hex: () => bytesToHex(hash.digest()) };
}

async function* chunksOf(stream: Response['body']): AsyncGenerator<Uint8Array> {
  if (!stream) return;
  const reader = stream.getReader();
  try {
    for (let step = await reader.read(); !step.done; step = await reader.read()) yield step.value;
  } finally {
    await reader.cancel();
  }
}

async function toFetchBody(body: RequestBody): Promise<Blob | Uint8Array> {
  if (body.whole) return body.whole;
  const copies: Blob[] = [];
  for await (const chunk of body.stream()) copies.push(new Blob([chunk]));
  return new Blob(copies);
}

/** `fetch` does not show progress, so noticing a stall is left to the browser. */
export const defaultTransport: Transport = async ({ method, url, headers, body, signal }) => {
  const response = await fetch(url, {
    method,
    headers,
    body: body && (await toFetchBody(body)),
    signal,
    redirect: 'manual',
    credentials: 'omit',
  });
  if (response.ok) body?.onSent(body.size);
  return {
    status: response.status,
    headers: Object.fromEntries(response.headers),
    body: chunksOf(response.body),
  };
};
