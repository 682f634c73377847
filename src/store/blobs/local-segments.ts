import { open, unlink } from 'node:fs/promises';
import { dirname } from 'node:path';
import { ensureDirectory, syncDirectory } from '../../base/durable.js';
import { hasErrorCode } from '../../base/errors.js';
import { appendAndSync, readOnce, readRange } from '../../base/file-streams.js';
import type { ByteStream } from '../../contracts/operation.js';
import type { Layout } from '../layout.js';
import type { SegmentStore } from './segments.js';

/** Segments as files in the data folder. */
export class LocalSegments implements SegmentStore {
  readonly #durableFolders = new Set<string>();

  constructor(private readonly layout: Layout) {}

  async write(id: string, bytes: ByteStream): Promise<void> {
    const path = this.layout.segment(id);
    await this.#prepareFolder(dirname(path));
    const file = await open(path, 'ax');
    try {
      await appendAndSync(file, path, bytes);
    } finally {
      await file.close();
    }
    await syncDirectory(dirname(path));
  }

  read(id: string, start: number, end: number): ByteStream {
    return readRange(this.layout.segment(id), start, end);
  }

  scan(id: string, size: number): ByteStream {
    return readOnce(this.layout.segment(id), size);
  }

  async remove(id: string): Promise<void> {
    const path = this.layout.segment(id);
    try {
      await unlink(path);
    } catch (error) {
      if (hasErrorCode(error, 'ENOENT')) return;
      throw error;
    }
    await syncDirectory(dirname(path));
  }

  /** A folder that exists may have been made by a request or a process that has not synced it. */
  async #prepareFolder(folder: string): Promise<void> {
    if (this.#durableFolders.has(folder)) return;
    await ensureDirectory(folder);
    await syncDirectory(dirname(folder));
    await syncDirectory(this.layout.store);
    this.#durableFolders.add(folder);
  }
}
