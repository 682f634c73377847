import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import type { ByteSource, Hasher, Transport } from './types.js';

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

async function toBody(source: ByteSource | undefined): Promise<Blob | Uint8Array | undefined> {
  if (source === undefined || source instanceof Uint8Array) return source;
  if (source.blob) return source.blob;
  const chunks: Uint8Array[] = [];
  for await (const chunk of source.stream()) chunks.push(chunk);
  return new Blob(chunks);
}

/** `fetch` does not show progress, so noticing a stall is left to the browser. */
export const defaultTransport: Transport = async ({ method, url, headers, body, signal }) => {
  const response = await fetch(url, {
    method,
    headers,
    body: await toBody(body),
    signal,
    redirect: 'manual',
    credentials: 'omit',
  });
  return {
    status: response.status,
    headers: Object.fromEntries(response.headers),
    body: chunksOf(response.body),
  };
};
