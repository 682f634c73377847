// Addresses as settings give them. Each parser returns `undefined` for an invalid one.
import { isIP } from 'node:net';

const LOOPBACK_HOST = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Without a slash at the end. */
export function parseBaseUrl(text: string): string | undefined {
  const url = URL.parse(text);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') return undefined;
  const base = url.origin + url.pathname;
  return url.href === base ? base.replace(/\/+$/, '') : undefined;
}

/** As a browser sends it. Plain HTTP is for this machine only. */
export function parseOrigin(text: string): string | undefined {
  const base = parseBaseUrl(text);
  if (!base || base.includes('*')) return undefined;
  const { origin, protocol, hostname } = new URL(base);
  const isSecure = protocol === 'https:' || LOOPBACK_HOST.test(hostname);
  return isSecure && origin === base ? origin : undefined;
}

/** An IP address or a CIDR range. */
export function parseProxy(text: string): string | undefined {
  const [, address = '', prefix = 1] = /^([^/]+)(?:\/([1-9]\d*))?$/.exec(text) ?? [];
  const family = isIP(address);
  return family !== 0 && Number(prefix) <= (family === 4 ? 32 : 128) ? text : undefined;
}
