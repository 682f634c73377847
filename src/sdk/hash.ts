import { createSha256 } from '#sdk-platform';
import type { ByteSource } from './platform/types.js';

export async function sha256Of(source: ByteSource, signal?: AbortSignal): Promise<string> {
  const hasher = createSha256();
  for await (const chunk of source instanceof Uint8Array ? [source] : source.stream()) {
    signal?.throwIfAborted();
    hasher.update(chunk);
  }
  return hasher.hex();
}
