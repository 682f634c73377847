import { MethodGroup } from './methods.js';

class Users extends MethodGroup {
  readonly list = this.method('listUsers');
  readonly create = this.method('createUser');
  readonly update = this.method('updateUser');
  readonly tokens = this.method('listAccountTokens');
  readonly revokeToken = this.method('revokeAccountToken');
}

class Groups extends MethodGroup {
  readonly list = this.method('listAccessGroups');
  readonly create = this.method('createAccessGroup');
  readonly addMember = this.method('addGroupMember');
  readonly removeMember = this.method('removeGroupMember');
  readonly setGrant = this.method('setGroupGrant');
  readonly removeGrant = this.method('removeGroupGrant');
}

class Security extends MethodGroup {
  readonly audit = this.method('listSecurityAudit');
}

class ServiceAccounts extends MethodGroup {
  readonly list = this.method('listServiceAccounts');
  readonly create = this.method('createServiceAccount');
  readonly get = this.method('getServiceAccount');
  readonly update = this.method('updateServiceAccount');
  readonly policy = this.method('getServicePolicy');
  readonly setPolicy = this.method('setServicePolicy');
  readonly audit = this.method('getServiceAudit');
}

/** Service keys. `list` and `issue` take the id of an account, the others that of a key. */
class Credentials extends MethodGroup {
  readonly list = this.method('listServiceKeys');
  readonly issue = this.method('issueServiceKey');
  readonly get = this.method('getServiceKey');
  readonly rotate = this.method('rotateServiceKey');
  readonly revoke = this.method('revokeServiceKey');
  readonly delegations = this.method('listServiceDelegations');
  readonly setDelegation = this.method('setServiceDelegation');
  readonly removeDelegation = this.method('removeServiceDelegation');
}

export class Administration extends MethodGroup {
  readonly users = new Users(this.connection);
  readonly groups = new Groups(this.connection);
  readonly security = new Security(this.connection);
  readonly services = new ServiceAccounts(this.connection);
  readonly credentials = new Credentials(this.connection);
  readonly createRepository = this.method('createRepository');
}
