// One row for each operation: its address, its rule, its status on success, and its input.
import { PASSWORD, unique } from '../../support/identity.js';
import type { Credential } from './credentials.js';
import { CONTENT, DESCRIPTOR, PART } from './fixtures.js';
import type { Fixtures } from './fixtures.js';
import * as rules from './rules.js';
import { ADMIN, ANY, BOOTSTRAP, delegated, may, ownUpload, PUBLIC, SESSION } from './rules.js';

export interface Input {
  /** Path parameters. `repository` is `releases`, and `id` the shared artifact, unless given. */
  params?: Record<string, string>;
  query?: Record<string, string>;
  headers?: Record<string, string>;
  json?: unknown;
  body?: string;
}

type Given = (fixtures: Fixtures, who: Credential) => Input | Promise<Input>;

/** In an address, `V`, `R`, `A` and `U` stand for the API, a repository, an artifact, an upload. */
type Row = [address: string, rule: rules.Rule, status: number, given?: Given];

/** Sets the `id` in the path, and sends the rest as it is. */
function on(id: (fixtures: Fixtures, who: Credential) => Promise<string>, rest: Input = {}): Given {
  return async (fixtures, who) => ({
    ...rest,
    params: { ...rest.params, id: await id(fixtures, who) },
  });
}

const onUpload = (rest?: Input) => on(({ upload }, who) => upload(who), rest);
const onParts = on(({ uploadWithPart }, who) => uploadWithPart(who));
const onArtifact = (json?: object) => on(({ artifact }) => artifact(), { json });
const onUser = (json?: object) => on(async ({ someone }) => (await someone()).id, { json });
const onGroup = (json?: object) => on(async ({ someone }) => (await someone()).groupId, { json });
const onAccount = (json?: object) =>
  on(async ({ target }, who) => (await target(who)).accountId, { json });
const onKey = (json?: object) => on(async ({ target }, who) => (await target(who)).keyId, { json });

const pathInQuery: Given = async ({ asset }) => ({ query: { path: await asset() } });
const pathInBody =
  (fields: object): Given =>
  async ({ asset }) => ({ json: { path: await asset(), expectedRevision: 2, ...fields } });
const selector: Given = () => ({ query: { name: 'tool' } });
const reference = onArtifact({ key: 'release/1' });
const stage = on(({ artifact }) => artifact(), { params: { stage: 'tested' } });
const newcomer: Given = () => ({ json: { name: unique('user'), password: PASSWORD } });
const membership: Given = async ({ someone }) => {
  const { id, groupId } = await someone();
  return { params: { id: groupId, userId: id } };
};
const NEW_KEY = { name: 'new', bindings: [] };

const SERVICE = 'V/service-accounts/{id}';
const KEY = 'V/api-keys/{id}';
const GROUP = 'V/access-groups/{id}';

// prettier-ignore
export const ROWS: Record<string, Row> = {
  getLiveness: ['GET /health/live', PUBLIC, 200],
  getReadinessStatus: ['GET /health/status', PUBLIC, 200],
  getReadiness: ['GET /health/ready', ANY, 200],
  getMetrics: ['GET /health/metrics', ANY, 200],

  getCapabilities: ['GET V/capabilities', ANY, 200],
  listVisibleOperations: ['GET V/operations', ANY, 200],
  getOpenApi: ['GET V/openapi.json', ANY, 200],
  listRepositories: ['GET V/repositories', ANY, 200],
  getRepository: ['GET R', rules.VISIBLE, 200],
  createRepository: ['POST V/repositories', ADMIN, 201, () => ({ json: { id: unique('new') } })],

  getAuthOptions: ['GET V/auth/options', PUBLIC, 200],
  login: ['POST V/auth/login', PUBLIC, 200,
    ({ store }) => ({ json: { name: 'admin', password: store.adminPassword } })],
  registerAccount: ['POST V/auth/register', PUBLIC, 201, newcomer],
  logout: ['POST V/auth/logout', ANY, 204],
  changeOwnPassword: ['POST V/auth/password', SESSION, 204,
    () => ({ json: { currentPassword: PASSWORD, newPassword: PASSWORD } })],
  getCurrentPrincipal: ['GET V/auth/me', ANY, 200],
  getOwnPermissions: ['GET V/auth/permissions', ANY, 200],
  createUserToken: ['POST V/auth/tokens', SESSION, 201, () => ({ json: { name: 'laptop' } })],
  listUserTokens: ['GET V/auth/tokens', SESSION, 200],
  revokeUserToken: ['DELETE V/auth/tokens/{id}', SESSION, 204,
    on(async ({ newToken, someone }, who) => {
      const session = who.kind === 'session' ? who.secret! : (await someone()).session;
      return (await newToken(session)).id;
    })],
  activateServiceKey: ['POST V/auth/activate-key', rules.ISSUED_KEY, 204],

  createUpload: ['POST R/uploads', may('upload.create'), 201, () => ({ json: DESCRIPTOR })],
  getUpload: ['GET U', ownUpload('upload.read'), 200, onUpload()],
  cancelUpload: ['DELETE U', ownUpload('upload.cancel'), 200, onUpload()],
  putUploadContent: ['PUT U/content', ownUpload('upload.write', 'upload.complete'), 200,
    onUpload(PART)],
  listUploadParts: ['GET U/parts', ownUpload('upload.read'), 200, onParts],
  putUploadPart: ['PUT U/parts/{index}', ownUpload('upload.write'), 204,
    onUpload({ ...PART, params: { index: '0' } })],
  completeUpload: ['POST U/complete', ownUpload('upload.complete'), 200, onParts],
  enqueueCompletion: ['POST U/complete-async', ownUpload('upload.complete'), 202, onParts],
  getCompletionJob: ['GET V/jobs/{id}', rules.OWN_JOB, 200, on(({ job }, who) => job(who))],

  downloadArtifact: ['GET A/content', rules.CONTENT_OR_LINK, 200],
  downloadPackageContent: ['GET R/packages/content', may('content.read'), 200, selector],
  downloadAssetContent: ['GET R/asset/content', may('content.read'), 200, pathInQuery],
  downloadRawFile: ['GET R/raw/{assetPath*}', may('content.read'), 200,
    async ({ asset }) => ({ params: { assetPath: await asset() } })],
  createDownloadLink: ['POST A/links', may('content.read'), 201],
  revokeDownloadLink: ['DELETE A/links/{linkId}', may('content.read'), 204,
    async ({ link, sharedArtifact }, who) => {
      const mayCreate = who.actions?.includes('content.read') && !who.readOnly;
      const { id } = await link(await sharedArtifact(), mayCreate ? who.secret : undefined);
      return { params: { linkId: id } };
    }],

  listArtifacts: ['GET R/artifacts', may('artifact.list'), 200],
  getArtifact: ['GET A', may('artifact.read'), 200],
  searchArtifacts: ['GET R/search', may('artifact.list'), 200],
  getAnnotations: ['GET A/annotations', may('annotation.read'), 200],
  setAnnotations: ['PUT A/annotations', may('annotation.write', 'artifact.read'), 200,
    onArtifact({ expectedRevision: 0, value: { labels: ['tested'] } })],
  getBuildAttachments: ['GET A/attachments', may('annotation.read'), 200],
  replaceBuildAttachments: ['PUT A/attachments', may('annotation.write', 'artifact.read'), 200,
    onArtifact({ expectedRevision: 0, items: [] })],
  getBuildAttachmentHistory: ['GET A/attachments/history', may('annotation.read'), 200],
  addReference: ['POST A/references', may('reference.write', 'artifact.read'), 204, reference],
  removeReference: ['DELETE A/references', may('reference.write', 'artifact.read'), 204, reference],
  inspectArtifactDeletion: ['GET A/deletion', may('artifact.delete'), 200],
  deleteArtifact: ['DELETE A', may('artifact.delete'), 200,
    onArtifact({ expectedAnnotationRevision: 0 })],
  getCatalogAudit: ['GET R/audit', may('audit.read'), 200],
  listCatalogChanges: ['GET R/changes', may('artifact.list'), 200],

  registerPackage: ['POST A/package', may('package.publish', 'artifact.read'), 200,
    on(({ archive }) => archive(unique('package')))],
  listPackages: ['GET R/packages', may('package.read'), 200,
    () => ({ query: { groupBy: 'package' } })],
  resolvePackage: ['GET R/packages/resolve', may('package.read'), 200, selector],

  getAsset: ['GET R/asset', may('asset.read'), 200, pathInQuery],
  listAssets: ['GET R/assets', may('asset.read'), 200],
  listAssetPage: ['GET R/assets/page', may('asset.read'), 200],
  setAsset: ['PUT R/asset', may('asset.write', 'artifact.read'), 200,
    async ({ artifact }) => ({
      json: { path: unique('file'), artifactId: await artifact(), expectedRevision: 0 },
    })],
  deleteAsset: ['DELETE R/asset', may('asset.write', 'artifact.delete'), 204, pathInBody({})],
  getAssetHistory: ['GET R/asset/history', may('asset.read'), 200, pathInQuery],
  getAssetRevision: ['GET R/asset/revision', may('asset.read'), 200,
    async ({ asset }) => ({ query: { path: await asset(), revision: '1' } })],
  restoreAsset: ['POST R/asset/restore', may('asset.restore', 'asset.read', 'artifact.read'), 200,
    pathInBody({ sourceRevision: 1 })],
  putRawFile: ['PUT R/raw/{assetPath*}',
    may('upload.create', 'upload.write', 'upload.complete', 'asset.read', 'asset.write',
      'artifact.read'),
    201, () => ({ params: { assetPath: unique('file') }, body: CONTENT })],

  listArtifactStages: ['GET A/stages', may('artifact.read'), 200],
  setArtifactStage: ['PUT A/stages/{stage}', may('artifact.promote', 'artifact.read'), 200, stage],
  removeArtifactStage: ['DELETE A/stages/{stage}', may('artifact.promote', 'artifact.read'), 204,
    stage],
  listStagedArtifacts: ['GET R/stages', may('artifact.list'), 200],
  promoteArtifact: ['POST A/promote', rules.PROMOTION, 201, onArtifact({ target: 'staging' })],
  listArtifactPromotions: ['GET A/promotions', may('artifact.read'), 200],
  listRepositoryPromotions: ['GET R/promotions', may('artifact.list'), 200],

  listUsers: ['GET V/users', ADMIN, 200],
  createUser: ['POST V/users', ADMIN, 201, newcomer],
  updateUser: ['PATCH V/users/{id}', ADMIN, 200, onUser({ enabled: true })],
  listAccountTokens: ['GET V/users/{id}/tokens', ADMIN, 200, onUser()],
  revokeAccountToken: ['DELETE V/users/{id}/tokens/{tokenId}', ADMIN, 204,
    async ({ newToken, someone }) => {
      const { id, session } = await someone();
      return { params: { id, tokenId: (await newToken(session)).id } };
    }],
  listAccessGroups: ['GET V/access-groups', ADMIN, 200],
  createAccessGroup: ['POST V/access-groups', ADMIN, 201, () => ({ json: { name: unique('g') } })],
  addGroupMember: [`PUT ${GROUP}/members/{userId}`, ADMIN, 204, membership],
  removeGroupMember: [`DELETE ${GROUP}/members/{userId}`, ADMIN, 204, membership],
  setGroupGrant: [`PUT ${GROUP}/grants/{repository}`, ADMIN, 204, onGroup({ access: 'read' })],
  removeGroupGrant: [`DELETE ${GROUP}/grants/{repository}`, ADMIN, 204, onGroup()],
  listSecurityAudit: ['GET V/security/audit', ADMIN, 200],

  listServiceAccounts: ['GET V/service-accounts', rules.BOOTSTRAP_OR_KEY, 200],
  createServiceAccount: ['POST V/service-accounts', BOOTSTRAP, 201,
    () => ({ json: { name: unique('service'), bindings: [] } })],
  getServiceAccount: [`GET ${SERVICE}`, delegated('service-account.read'), 200, onAccount()],
  updateServiceAccount: [`PATCH ${SERVICE}`, delegated('service-account.manage'), 200,
    onAccount({ expectedRevision: 1, enabled: false })],
  getServicePolicy: [`GET ${SERVICE}/policy`, delegated('policy.read'), 200, onAccount()],
  setServicePolicy: [`PUT ${SERVICE}/policy`, delegated('policy.manage'), 200,
    onAccount({ expectedRevision: 1, bindings: [] })],
  listServiceKeys: [`GET ${SERVICE}/keys`, delegated('credential.read'), 200, onAccount()],
  issueServiceKey: [`POST ${SERVICE}/keys`, delegated('credential.manage'), 201, onAccount(NEW_KEY)],
  getServiceAudit: [`GET ${SERVICE}/audit`, delegated('service-audit.read'), 200, onAccount()],
  getServiceKey: [`GET ${KEY}`, delegated('credential.read'), 200, onKey()],
  rotateServiceKey: [`POST ${KEY}/rotate`, delegated('credential.manage'), 201, onKey(NEW_KEY)],
  revokeServiceKey: [`POST ${KEY}/revoke`, delegated('credential.manage'), 204, onKey()],
  listServiceDelegations: [`GET ${KEY}/delegations`, rules.OWN_KEY, 200,
    on(async ({ keyWith }, who) => (who.delegated ? who.keyId : (await keyWith()).id))],
  setServiceDelegation: [`PUT ${KEY}/delegations/{accountId}`, BOOTSTRAP, 200,
    async ({ keyWith, newAccount }) => ({
      params: { id: (await keyWith()).id, accountId: (await newAccount()).id },
      json: { expectedRevision: 0, actions: ['policy.read'], ceiling: [] },
    })],
  removeServiceDelegation: [`DELETE ${KEY}/delegations/{accountId}`, BOOTSTRAP, 200,
    async ({ keyWith, newAccount, delegate }) => {
      const params = { id: (await keyWith()).id, accountId: (await newAccount()).id };
      await delegate(params.id, params.accountId, ['policy.read']);
      return { params, json: { expectedRevision: 1 } };
    }],
};
