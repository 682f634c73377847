import type { RawResult } from '../contracts/store/assets.js';
import type { Connection } from './connection.js';
import type { ByteSource } from './platform/types.js';
import { Assets } from './repository/assets.js';
import type { PutOptions } from './repository/assets.js';
import type { Download, DownloadOptions } from './transfer/download.js';

/** Files by path, in any repository. */
export class RawFiles {
  constructor(private readonly connection: Connection) {}

  put(
    repository: string,
    path: string,
    source: ByteSource,
    options?: PutOptions,
  ): Promise<RawResult> {
    return new Assets(this.connection, { repository }).put(path, source, options);
  }

  download(repository: string, path: string, options?: DownloadOptions): Promise<Download> {
    return new Assets(this.connection, { repository }).download(path, options);
  }
}
