import { rm, writeFile } from 'node:fs/promises';
import { isAbort, messageOf } from '../../base/errors.js';
import { newScratchPath } from '../batch/scratch.js';
import type { Feed } from '../components/definition.js';
import { type Chunks, gunzipped, observed } from './chunks.js';
import { type FileFormat, isGzip } from './formats.js';
import { readJson } from './read-json.js';

export interface InputFile {
  /** What the user calls it. */
  name: string;
  format: FileFormat;
  size: number;
  /** Present if it is on this machine. */
  path?: string;
  chunks(): Chunks;
}

/** Feeds the records of one file, local or not. */
export async function readFile(
  file: InputFile,
  feed: Feed,
  onProgress: (share: number) => void,
): Promise<void> {
  try {
    await readByFormat(file, feed, onProgress);
  } catch (error) {
    if (isAbort(error)) throw error;
    throw new Error(`Cannot read ${file.name}: ${messageOf(error)}`, { cause: error });
  }
}

async function readByFormat(
  file: InputFile,
  feed: Feed,
  onProgress: (share: number) => void,
): Promise<void> {
  const { name, format } = file;
  const content = (chunks: Chunks): Chunks => (isGzip(name) ? gunzipped(chunks) : chunks);
  if (format === 'json') {
    let done = 0;
    const chunks = observed(file.chunks(), (size) => onProgress((done += size) / file.size));
    return readJson(content(chunks), name, feed);
  }
  const { readTable } = await import('./read-table.js');
  if (file.path !== undefined && !isGzip(name))
    return readTable({ name, format, path: file.path }, feed, onProgress);
  // DuckDB needs to seek. Decompressing here also checks the gzip trailer, so a cut file fails.
  const path = newScratchPath(format);
  try {
    await writeFile(path, content(file.chunks()));
    await readTable({ name, format, path }, feed, onProgress);
  } finally {
    await rm(path, { force: true });
  }
}
