import type { Output } from '../contracts/operation.js';
import type { StoreOperation } from '../contracts/store/declare.js';
import { Administration } from './administration.js';
import { Connection } from './connection.js';
import type { ClientOptions, TokenCallback } from './connection.js';
import { Identity } from './identity.js';
import { MethodGroup } from './methods.js';
import { RawFiles } from './raw.js';
import { RepositoryClient } from './repository/client.js';
import { Promotions } from './repository/promotions.js';
import type { Input } from './request.js';

/**
 * A client of the store.
 *
 * @example
 * const client = new ArkvoryClient('https://store.example', () => process.env.ARKVORY_TOKEN);
 * await client.raw.put('releases', 'notes/today.txt', new Blob(['hello']));
 */
export class ArkvoryClient extends MethodGroup {
  readonly identity = new Identity(this.connection);
  readonly administration = new Administration(this.connection);
  readonly promotions = new Promotions(this.connection);
  readonly raw = new RawFiles(this.connection);

  readonly capabilities = this.method('getCapabilities');
  readonly operations = this.method('listVisibleOperations');
  readonly repositories = this.method('listRepositories');
  readonly readiness = this.method('getReadiness');

  constructor(baseUrl: string, token: TokenCallback, options: ClientOptions = {}) {
    super(new Connection(baseUrl, token, options));
  }

  inRepository(id: string): RepositoryClient {
    return new RepositoryClient(this.connection, { repository: id });
  }

  /**
   * Calls any operation, with retries where its class allows them.
   *
   * @example
   * await client.call(storeApi.getArtifact, { params: { repository: 'releases', id } });
   */
  call<Op extends StoreOperation>(operation: Op, input: Input<Op>): Promise<Output<Op>> {
    return this.connection.call(operation, input);
  }
}
