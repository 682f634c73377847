import type { StoreSettings } from '../settings.js';

/** A path of this server as its clients must ask for it, for `Location` headers and links. */
export function publicPath({ publicUrl }: StoreSettings, path: string): string {
  return publicUrl ? publicUrl.slice(new URL(publicUrl).origin.length) + path : path;
}
