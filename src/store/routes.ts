import { catalogRoutes } from './catalog/routes.js';
import type { StoreContext } from './context.js';
import { discoveryRoutes } from './discovery/routes.js';
import { healthRoutes } from './health/routes.js';
import type { StoreRoute } from './http/handle.js';
import { identityRoutes } from './identity/routes.js';
import { downloadRoutes } from './transfers/download-routes.js';
import { rawRoutes } from './transfers/raw-routes.js';
import { uploadRoutes } from './transfers/upload-routes.js';

const FEATURES = [
  healthRoutes,

  identityRoutes,

  uploadRoutes,
  downloadRoutes,
  rawRoutes,

  catalogRoutes,
];

/** A declared operation is served only if one of these handles it. */
export function storeRoutes(context: StoreContext): StoreRoute[] {
  const routes = FEATURES.flatMap((routesOf) => routesOf(context));
  return [...routes, ...discoveryRoutes(context, routes)];
}
