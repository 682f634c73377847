import { storeApi } from '../../contracts/store/api.js';
import type { Artifact } from '../../contracts/store/artifacts.js';
import type { Connection } from '../connection.js';
import { startDownload } from '../download.js';
import type { Download } from '../download.js';
import type { CallOptions } from '../request.js';

export class Artifacts {
  constructor(
    private readonly connection: Connection,
    private readonly repository: string,
  ) {}

  get(id: string, options?: CallOptions): Promise<Artifact> {
    const params = { repository: this.repository, id };
    return this.connection.call(storeApi.getArtifact, { params, ...options });
  }

  download(id: string, { signal }: CallOptions = {}): Promise<Download> {
    const params = { repository: this.repository, id };
    return startDownload(this.connection, {
      repository: this.repository,
      artifactId: id,
      signal,
      open: () => this.connection.send(storeApi.downloadArtifact, { params, signal }),
    });
  }
}
