import { endpointsOf } from '../../base/http/openapi.js';
import { VERSION } from '../../base/version.js';
import { storeApi } from '../../contracts/store/api.js';
import type { StoreOperation } from '../../contracts/store/declare.js';
import { discoveryOperations, PART_LIMITS } from '../../contracts/store/discovery.js';
import type { Capabilities } from '../../contracts/store/discovery.js';
import { MAX_PAGE_SIZE } from '../../contracts/store/values.js';
import type { StoreContext } from '../context.js';
import { StoreError } from '../errors.js';
import { handle } from '../http/handle.js';
import type { StoreRoute } from '../http/handle.js';
import { pageOf } from '../http/paging.js';
import { mayCall } from '../identity/authorizer.js';
import type { StoreSettings } from '../settings.js';
import { describeEndpoint } from './describe.js';
import { storeOpenApi } from './openapi.js';

/** Each of these flags is on if its operation is served. */
const OPERATION_OF_FEATURE = {
  managedServiceKeys: 'issueServiceKey',
  delegatedServiceAdministration: 'setServiceDelegation',
  assetPagination: 'listAssetPage',
  repositoryDiscovery: 'listRepositories',
  buildAttachments: 'replaceBuildAttachments',
  artifactDeletion: 'deleteArtifact',
  retentionPreview: 'previewRetention',
  onlineGarbageCollection: 'requestCleanup',
  operationDiscovery: 'listVisibleOperations',
  apiSurfaces: 'getOpenApi',
  repositoryPermissions: 'getOwnPermissions',
  personalAccessTokens: 'createUserToken',
  securityAudit: 'listSecurityAudit',
  mirrorFeed: 'listCatalogChanges',
};

function capabilitiesOf(served: StoreOperation[], settings: StoreSettings): Capabilities {
  const flags = Object.entries(OPERATION_OF_FEATURE).map(([feature, operationId]) => [
    feature,
    served.some(({ id }) => id === operationId),
  ]);
  return {
    apiVersions: ['v1'],
    gatewayRole: 'api',
    features: {
      ...Object.fromEntries(flags),
      selfRegistration: settings.allowRegistration,
      namespacePermissions: false,
      webhooks: false,
      replicatedStorage: false,
    },
    limits: {
      maxObjectBytes: String(settings.maxObjectBytes),
      ...PART_LIMITS,
      maxPageSize: MAX_PAGE_SIZE,
    },
  };
}

/** Describes `others` and itself: what is declared but not served stays out. */
export function discoveryRoutes({ settings }: StoreContext, others: StoreRoute[]): StoreRoute[] {
  const served = [...Object.values(discoveryOperations), ...others.map((route) => route.operation)];
  const capabilities = capabilitiesOf(served, settings);
  const endpoints = served
    .flatMap(endpointsOf)
    .sort((a, b) => (a.operationId < b.operationId ? -1 : 1));

  return [
    handle(storeApi.getCapabilities, () => capabilities),

    handle(storeApi.listVisibleOperations, ({ caller, query }) => {
      const { repository, surface, after = '', limit } = query;
      if (repository && !caller.rights.get(repository)?.size) throw new StoreError('not_found');
      const visible = endpoints
        .filter(({ operationId }) => operationId > after)
        .filter(({ operation }) => !surface || operation.surface === surface)
        .filter(({ operation }) => mayCall(caller, operation, repository));
      return {
        apiVersion: 'v1' as const,
        documentVersion: VERSION,
        gatewayRole: capabilities.gatewayRole,
        repository: repository ?? null,
        advisory: true,
        ...pageOf(visible.map(describeEndpoint), limit, ({ operationId }) => operationId),
      };
    }),

    handle(storeApi.getOpenApi, ({ query: { surface } }) => {
      const chosen = served.filter((operation) => !surface || operation.surface === surface);
      return storeOpenApi(chosen, settings.publicUrl);
    }),
  ];
}
