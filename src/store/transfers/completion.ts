import { createHash } from 'node:crypto';
import type { Hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { hasErrorCode } from '../../base/errors.js';
import type { StoreContext } from '../context.js';
import { StoreError } from '../errors.js';
import { findPart, listParts, partPlan } from './parts.js';
import { digestOf, endUpload, getUpload, publishUpload, requireWritable } from './uploads.js';
import type { UploadKey, UploadRow } from './uploads.js';

const MAX_REMEMBERED_UPLOADS = 10_000;

/** The hash of an upload's first parts. */
interface Progress {
  readonly uploadId: string;
  hash: Hash;
  hashedParts: number;
  following: boolean;
}

/**
 * Turns parts into an artifact. Parts arrive in any order, but SHA-256 needs them in turn, so the
 * hash of the whole follows close behind and reads each part back.
 * It lives in memory only: after a restart it starts again from the first part.
 */
export class Completion {
  readonly #progress = new LRUCache<string, Progress>({ max: MAX_REMEMBERED_UPLOADS });
  /** Uploads take turns, a part each. */
  readonly #inTurn = pLimit(1);

  constructor(private readonly context: StoreContext) {}

  /** Call it when a part has been stored. */
  follow(uploadId: string): void {
    const progress = this.#progressOf(uploadId);
    if (progress.following) return;
    progress.following = true;
    this.context.background.run('hashing parts', () =>
      this.#catchUp(progress, this.context.stopping).finally(() => (progress.following = false)),
    );
  }

  /** Completing twice gives the same upload. */
  async complete(key: UploadKey, actor: string, signal: AbortSignal): Promise<UploadRow> {
    const { database } = this.context;
    const segments = await listParts(database.read, key.id);
    // Read second: if it is still pending, the list above was not emptied by a rival.
    const upload = await getUpload(database.read, key);
    if (upload.status === 'available') return upload;
    requireWritable(upload);
    const isWhole = segments.length > 0 && segments.length === partPlan(upload).count;
    if (!isWhole) throw new StoreError('parts_incomplete');

    const progress = this.#progressOf(upload.id);
    await this.#catchUp(progress, signal);
    const completed = await database.write(async (tx) => {
      const current = await getUpload(tx, key);
      if (current.status === 'available') return current;
      requireWritable(current);
      if (progress.hashedParts < segments.length) {
        throw new Error(`The file of part ${progress.hashedParts} of upload ${key.id} is missing.`);
      }
      const content = { ...digestOf(upload), segments };
      if (progress.hash.copy().digest('hex') !== content.sha256) {
        throw new StoreError('integrity_mismatch');
      }
      await endUpload(tx, upload, 'available');
      return publishUpload(this.context, tx, { upload, content, actor });
    });
    this.#progress.delete(upload.id);
    return completed;
  }

  #progressOf(uploadId: string): Progress {
    let progress = this.#progress.get(uploadId);
    if (!progress) {
      progress = { uploadId, hash: createHash('sha256'), hashedParts: 0, following: false };
      this.#progress.set(uploadId, progress);
    }
    return progress;
  }

  async #catchUp(progress: Progress, signal: AbortSignal): Promise<void> {
    let advanced = true;
    while (advanced) advanced = await this.#inTurn(() => this.#hashNextPart(progress, signal));
  }

  /** Returns whether there was a next part. */
  async #hashNextPart(progress: Progress, signal: AbortSignal): Promise<boolean> {
    signal.throwIfAborted();
    const { database, blobs } = this.context;
    const { uploadId, hashedParts: index } = progress;
    const part = await findPart(database.read, { uploadId, index });
    if (!part) return false;
    // On a copy, so that a failure half way spoils nothing.
    const hash = progress.hash.copy();
    try {
      for await (const chunk of blobs.scanSegment(part)) hash.update(chunk);
    } catch (error) {
      // The upload may have been cancelled just now.
      if (hasErrorCode(error, 'ENOENT')) return false;
      throw error;
    }
    progress.hash = hash;
    progress.hashedParts++;
    return true;
  }
}
