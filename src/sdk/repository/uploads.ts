import { storeApi } from '../../contracts/store/api.js';
import type { Upload } from '../../contracts/store/uploads.js';
import type { Connection } from '../connection.js';
import type { ByteSource } from '../platform/types.js';
import type { CallOptions, Input } from '../request.js';

export class Uploads {
  constructor(
    private readonly connection: Connection,
    private readonly repository: string,
  ) {}

  /** Reserves an upload. The same key and descriptor give the same upload again. */
  create(
    descriptor: Input<typeof storeApi.createUpload>['body'],
    idempotencyKey: string,
    options?: CallOptions,
  ): Promise<Upload> {
    return this.connection.call(storeApi.createUpload, {
      params: { repository: this.repository },
      headers: { 'idempotency-key': idempotencyKey },
      body: descriptor,
      ...options,
    });
  }

  get(id: string, options?: CallOptions): Promise<Upload> {
    const params = { repository: this.repository, id };
    return this.connection.call(storeApi.getUpload, { params, ...options });
  }

  /** Sends the whole file. After a lost answer it sends again only if the upload still waits. */
  async putContent(id: string, source: ByteSource, { signal }: CallOptions = {}): Promise<Upload> {
    const params = { repository: this.repository, id };
    const backoff = this.connection.backoff(signal);
    for (;;) {
      try {
        return await this.connection.call(storeApi.putUploadContent, {
          params,
          body: source,
          signal,
        });
      } catch (error) {
        await backoff.after(error);
      }
      const upload = await this.get(id, { signal });
      if (upload.status === 'available') return upload;
    }
  }
}
