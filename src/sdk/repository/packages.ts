import { storeApi } from '../../contracts/store/api.js';
import type { PackageSelector } from '../../contracts/store/packages.js';
import { MethodGroup } from '../methods.js';
import { startDownload } from '../transfer/download.js';
import type { Download, DownloadOptions } from '../transfer/download.js';

export class Packages extends MethodGroup<'repository'> {
  readonly list = this.method('listPackages');
  /** Registers an uploaded UPack archive under the name and version in its manifest. */
  readonly register = this.method('registerPackage');
  readonly resolve = this.method('resolvePackage');

  download(query: PackageSelector, options?: DownloadOptions): Promise<Download> {
    const target = { params: this.bound, query };
    return startDownload(this.connection, storeApi.downloadPackageContent, target, options);
  }
}
