import { storeApi } from '../../contracts/store/api.js';
import type { Upload } from '../../contracts/store/uploads.js';
import { ArkvoryHttpError } from '../errors.js';
import { MethodGroup } from '../methods.js';
import type { ByteSource } from '../platform/types.js';
import type { CallOptions } from '../request.js';
import { awaitJob } from '../transfer/job.js';
import { needsParts, sendParts } from '../transfer/parts.js';
import type { PartOptions } from '../transfer/parts.js';
import type { TransferOptions } from '../transfer/progress.js';
import { sha256Of, sizeOf } from '../transfer/source.js';

/** Checking this much can take the store longer than a request should stay open. */
const COMPLETION_JOB_BYTES = 16 * 2 ** 30;

export interface UploadOptions extends PartOptions {
  labels?: string[];
  metadata?: Record<string, string>;
  /** The SHA-256 of the source, if known. Otherwise the source is read once more to find it. */
  sha256?: string;
  /** A later call with the same key and file, from any process, sends only what is missing. */
  idempotencyKey?: string;
  /** Awaited before any bytes are sent. The id is what `cancel` takes. */
  onReserved?: (upload: Upload) => void | Promise<void>;
  /** From this size on, a job on the store completes the upload. 16 GiB unless given. */
  completionJobBytes?: number;
}

/** `send` does everything. The other methods are its single steps. */
export class Uploads extends MethodGroup<'repository'> {
  /** Reserves an upload. The same key and descriptor give the same upload again. */
  readonly create = this.method('createUpload');
  readonly get = this.method('getUpload');
  readonly parts = this.method('listUploadParts');
  readonly enqueueCompletion = this.method('enqueueCompletion');
  readonly job = this.method('getCompletionJob');

  /** Publishes a file as an artifact, whose id is that of the upload. */
  async send(name: string, source: ByteSource, options: UploadOptions = {}): Promise<Upload> {
    const { labels, metadata, completionJobBytes = COMPLETION_JOB_BYTES } = options;
    const size = sizeOf(source);
    const sha256 = options.sha256 ?? (await sha256Of(source, options));
    const descriptor = { name, size: String(size), sha256, labels, metadata };
    const key = options.idempotencyKey ?? crypto.randomUUID();
    const upload = await this.create(descriptor, key, options);
    if (upload.status === 'available') return upload;
    await options.onReserved?.(upload);
    if (!needsParts(source)) return this.putContent(upload.id, source, options);

    await this.putParts(upload.id, source, options);
    options.onProgress?.({ phase: 'completing', done: size, total: size });
    try {
      if (size < completionJobBytes) return await this.complete(upload.id, options);
      return await this.#completeByJob(upload.id, options);
    } catch (error) {
      // The file has changed under way. Stored parts cannot be replaced, so they only take room.
      const isSpoilt = error instanceof ArkvoryHttpError && error.code === 'integrity_mismatch';
      if (isSpoilt) await this.cancel(upload.id, options).catch(() => {});
      throw error;
    }
  }

  /** Sends the whole file in one request, and publishes it. */
  putContent(id: string, source: ByteSource, options: TransferOptions = {}): Promise<Upload> {
    const { signal, onProgress } = options;
    const input = { params: { ...this.bound, id }, body: source, signal, onProgress };
    const step = (): Promise<Upload> => this.connection.call(storeApi.putUploadContent, input);
    return this.#reach('available', id, step, options);
  }

  /** Sends those parts of the file that the store lacks, several at a time. */
  putParts(id: string, source: ByteSource, options: PartOptions = {}): Promise<void> {
    return sendParts(this.connection, { ...this.bound, id }, source, options);
  }

  complete(id: string, options?: CallOptions): Promise<Upload> {
    return this.#reach('available', id, () => this.method('completeUpload')(id, options), options);
  }

  cancel(id: string, options?: CallOptions): Promise<Upload> {
    return this.#reach('cancelled', id, () => this.method('cancelUpload')(id, options), options);
  }

  #completeByJob(id: string, options: CallOptions): Promise<Upload> {
    const step = async (): Promise<Upload> => {
      await awaitJob(this.connection, await this.enqueueCompletion(id, options), options.signal);
      return this.get(id, options);
    };
    return this.#reach('available', id, step, options);
  }

  /** After a lost answer, takes `step` again only if the upload has not reached `status`. */
  #reach(
    status: Upload['status'],
    id: string,
    step: () => Promise<Upload>,
    options?: CallOptions,
  ): Promise<Upload> {
    return this.connection.backoff(options?.signal).reconcile<Upload | undefined, Upload>(
      undefined,
      async (seen) => (seen?.status === status ? seen : step()),
      () => this.get(id, options),
    );
  }
}
