import { stat } from 'node:fs/promises';
import { readRange } from './file-streams.js';

export interface FileSource {
  readonly size: number;
  stream(): AsyncIterable<Uint8Array>;
  slice(start: number, end: number): FileSource;
}

function rangeSource(path: string, start: number, end: number): FileSource {
  return {
    size: end - start,
    stream: () => readRange(path, start, end),
    slice: (from, to) => rangeSource(path, start + from, Math.min(start + to, end)),
  };
}

/** A file for the SDK to send. On Node 20, `fs.openAsBlob` misreads files of 4 GiB and more. */
export async function openFileSource(path: string): Promise<FileSource> {
  const stats = await stat(path);
  // A pipe has no size, and would pass as an empty file.
  if (!stats.isFile()) {
    throw Object.assign(new Error(`${path} is not a regular file.`), { code: 'EINVAL', path });
  }
  return rangeSource(path, 0, stats.size);
}
