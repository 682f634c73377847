import { storeApi } from '../contracts/store/api.js';
import type { RawResult } from '../contracts/store/assets.js';
import type { Connection } from './connection.js';
import { startDownload } from './download.js';
import type { Download } from './download.js';
import { sha256Of } from './hash.js';
import type { ByteSource } from './platform/types.js';
import type { CallOptions } from './request.js';

export interface PutOptions extends CallOptions {
  /** The SHA-256 of the source, if known. Otherwise the source is read once more to find it. */
  sha256?: string;
  /** Fail with 409 `already_exists` if the path exists, even through an attempt of this call. */
  ifAbsent?: boolean;
}

/** Files by path, each in one request. */
export class RawFiles {
  constructor(private readonly connection: Connection) {}

  async put(
    repository: string,
    path: string,
    source: ByteSource,
    { signal, sha256, ifAbsent }: PutOptions = {},
  ): Promise<RawResult> {
    return this.connection.call(storeApi.putRawFile, {
      params: { repository, assetPath: path },
      headers: {
        'x-checksum-sha256': sha256 ?? (await sha256Of(source, signal)),
        'if-none-match': ifAbsent ? '*' : undefined,
      },
      body: source,
      signal,
    });
  }

  download(repository: string, path: string, { signal }: CallOptions = {}): Promise<Download> {
    const params = { repository, assetPath: path };
    return startDownload(this.connection, {
      repository,
      signal,
      open: () => this.connection.send(storeApi.downloadRawFile, { params, signal }),
    });
  }
}
