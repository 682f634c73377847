import { storeApi } from '../../contracts/store/api.js';
import { MethodGroup } from '../methods.js';
import { startDownload } from '../transfer/download.js';
import type { Download, DownloadOptions } from '../transfer/download.js';

export class Artifacts extends MethodGroup<'repository'> {
  readonly list = this.method('listArtifacts');
  readonly search = this.method('searchArtifacts');
  readonly get = this.method('getArtifact');
  readonly createLink = this.method('createDownloadLink');
  readonly revokeLink = this.method('revokeDownloadLink');
  readonly addReference = this.method('addReference');
  readonly removeReference = this.method('removeReference');
  readonly inspectDeletion = this.method('inspectArtifactDeletion');
  /** Look at `outcome`: an artifact that something holds is not deleted, and that is no error. */
  readonly delete = this.method('deleteArtifact');

  download(id: string, options?: DownloadOptions): Promise<Download> {
    const params = { ...this.bound, id };
    return startDownload(this.connection, storeApi.downloadArtifact, { params }, options);
  }
}
