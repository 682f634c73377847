import type { SignIn } from '../contracts/store/auth.js';
import { MethodGroup } from './methods.js';
import type { CallOptions } from './request.js';

/** The caller's own account and credentials. */
export class Identity extends MethodGroup {
  readonly options = this.method('getAuthOptions');
  readonly logout = this.method('logout');
  readonly changePassword = this.method('changeOwnPassword');
  readonly me = this.method('getCurrentPrincipal');
  readonly permissions = this.method('getOwnPermissions');
  readonly tokens = this.method('listUserTokens');
  readonly createToken = this.method('createUserToken');
  readonly revokeToken = this.method('revokeUserToken');
  /** Call it on a client whose credential is the pending key. */
  readonly activateKey = this.method('activateServiceKey');

  /** The client does not keep the token: return it from the token callback. */
  login(name: string, password: string, options?: CallOptions): Promise<SignIn> {
    return this.method('login')({ name, password }, options);
  }

  register(name: string, password: string, options?: CallOptions): Promise<SignIn> {
    return this.method('registerAccount')({ name, password }, options);
  }
}
