import type { Output } from '../contracts/operation.js';
import type { StoreOperation } from '../contracts/store/declare.js';
import { Connection } from './connection.js';
import type { ClientOptions, TokenCallback } from './connection.js';
import { Identity } from './identity.js';
import { RawFiles } from './raw.js';
import { Artifacts } from './repository/artifacts.js';
import { Assets } from './repository/assets.js';
import { Uploads } from './repository/uploads.js';
import type { Input } from './request.js';

export interface RepositoryClient {
  readonly artifacts: Artifacts;
  readonly assets: Assets;
  readonly uploads: Uploads;
}

/**
 * A client of the store.
 *
 * @example
 * const client = new ArkvoryClient('https://store.example', () => process.env.ARKVORY_TOKEN);
 * await client.raw.put('releases', 'notes/today.txt', new Blob(['hello']));
 */
export class ArkvoryClient {
  readonly identity: Identity;
  readonly raw: RawFiles;
  readonly #connection: Connection;

  constructor(baseUrl: string, token: TokenCallback, options: ClientOptions = {}) {
    this.#connection = new Connection(baseUrl, token, options);
    this.identity = new Identity(this.#connection);
    this.raw = new RawFiles(this.#connection);
  }

  inRepository(id: string): RepositoryClient {
    return {
      artifacts: new Artifacts(this.#connection, id),
      assets: new Assets(this.#connection, id),
      uploads: new Uploads(this.#connection, id),
    };
  }

  /**
   * Calls any operation, with retries where its class allows them.
   *
   * @example
   * await client.call(storeApi.getArtifact, { params: { repository: 'releases', id } });
   */
  call<Op extends StoreOperation>(operation: Op, input: Input<Op>): Promise<Output<Op>> {
    return this.#connection.call(operation, input);
  }
}
