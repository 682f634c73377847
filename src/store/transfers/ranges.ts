import type { DownloadHeaders } from '../../contracts/store/downloads.js';

export type Selection =
  | { kind: 'not-modified' }
  | { kind: 'whole' }
  | { kind: 'unsatisfiable' }
  /** From `start` up to, and not including, `end`. */
  | { kind: 'range'; start: number; end: number };

const ONE_RANGE = /^bytes=(\d*)-(\d*)$/i;

function matchesAny(list: string, etag: string): boolean {
  return list.split(',').some((entry) => ['*', etag, `W/${etag}`].includes(entry.trim()));
}

function selectRange(range: string, size: number): Selection {
  const [, first, last] = ONE_RANGE.exec(range) ?? [];
  if (!first && !last) return { kind: 'whole' };
  if (first && last && BigInt(last) < BigInt(first)) return { kind: 'whole' };
  const start = first ? Number(first) : Math.max(0, size - Number(last));
  const end = first && last ? Math.min(Number(last) + 1, size) : size;
  return start < size ? { kind: 'range', start, end } : { kind: 'unsatisfiable' };
}

/** Which bytes a request asks for. Several ranges, or one that makes no sense, mean all of them. */
export function selectBytes(
  method: string,
  headers: DownloadHeaders,
  { etag, size }: { etag: string; size: number },
): Selection {
  const { range, 'if-range': ifRange = etag, 'if-none-match': ifNoneMatch } = headers;
  if (ifNoneMatch !== undefined && matchesAny(ifNoneMatch, etag)) return { kind: 'not-modified' };
  if (method === 'HEAD' || range === undefined || ifRange !== etag) return { kind: 'whole' };
  return selectRange(range, size);
}
