import { MethodGroup } from '../methods.js';
import type { Method } from '../methods.js';
import { Annotations, Attachments } from './annotations.js';
import { Artifacts } from './artifacts.js';
import { Assets } from './assets.js';
import { Packages } from './packages.js';
import { Promotions, Stages } from './promotions.js';
import { Uploads } from './uploads.js';

export class RepositoryClient extends MethodGroup<'repository'> {
  readonly artifacts = new Artifacts(this.connection, this.bound);
  readonly annotations = new Annotations(this.connection, this.bound);
  readonly attachments = new Attachments(this.connection, this.bound);
  readonly uploads = new Uploads(this.connection, this.bound);
  readonly packages = new Packages(this.connection, this.bound);
  readonly stages = new Stages(this.connection, this.bound);
  readonly promotions = new Promotions(this.connection, this.bound);
  readonly assets = new Assets(this.connection, this.bound);

  readonly describe = this.method('getRepository');
  readonly audit = this.method('getCatalogAudit');
  readonly changes = this.method('listCatalogChanges');
  readonly operations: Method<'listVisibleOperations'> = (query, options) =>
    this.method('listVisibleOperations')({ ...query, ...this.bound }, options);
}
