import type { Output } from '../../contracts/operation.js';
import { storeApi } from '../../contracts/store/api.js';
import type { Asset } from '../../contracts/store/assets.js';
import { MAX_PAGE_SIZE } from '../../contracts/store/values.js';
import type { Connection } from '../connection.js';
import { allItems } from '../pages.js';
import type { CallOptions, Input } from '../request.js';

type ListOperation = typeof storeApi.listAssetPage;

/** The paths of one repository. */
export class Assets {
  constructor(
    private readonly connection: Connection,
    private readonly repository: string,
  ) {}

  get(path: string, options?: CallOptions): Promise<Asset> {
    const params = { repository: this.repository };
    return this.connection.call(storeApi.getAsset, { params, query: { path }, ...options });
  }

  page(
    query?: Input<ListOperation>['query'],
    options?: CallOptions,
  ): Promise<Output<ListOperation>> {
    const params = { repository: this.repository };
    return this.connection.call(storeApi.listAssetPage, { params, query, ...options });
  }

  /** Every path that starts with `prefix`, in UTF-8 byte order. */
  list(prefix = '', options?: CallOptions): AsyncGenerator<Asset> {
    return allItems((after) => this.page({ prefix, after, limit: MAX_PAGE_SIZE }, options));
  }
}
