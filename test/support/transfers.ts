import { sha256 } from './store.js';
import type { TestStore } from './store.js';

export const PART_BYTES = 8 * 2 ** 20;

export function partOf(whole: Buffer, index: number) {
  return whole.subarray(index * PART_BYTES, (index + 1) * PART_BYTES);
}

/** Sends one part of `whole` to the upload at this path. */
export function putPart(store: TestStore, upload: string, index: number, whole: Buffer) {
  const body = partOf(whole, index);
  const headers = { 'x-content-sha256': sha256(body) };
  return store.request('PUT', `${upload}/parts/${index}`, { body, headers });
}

/** Where the artifact that an upload becomes is downloaded. */
export function contentOf(upload: string) {
  return `${upload.replace('/uploads/', '/artifacts/')}/content`;
}
