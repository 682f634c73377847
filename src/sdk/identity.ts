import { storeApi } from '../contracts/store/api.js';
import type { Principal, SignIn } from '../contracts/store/auth.js';
import type { Connection } from './connection.js';
import type { CallOptions } from './request.js';

export class Identity {
  constructor(private readonly connection: Connection) {}

  /** The client does not keep the token: return it from the token callback. */
  login(name: string, password: string, options?: CallOptions): Promise<SignIn> {
    return this.connection.call(storeApi.login, { body: { name, password }, ...options });
  }

  logout(options?: CallOptions): Promise<void> {
    return this.connection.call(storeApi.logout, { ...options });
  }

  me(options?: CallOptions): Promise<Principal> {
    return this.connection.call(storeApi.getCurrentPrincipal, { ...options });
  }
}
