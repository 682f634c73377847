import type { StoreContext } from '../context.js';
import type { StoreRoute } from '../http/handle.js';
import { annotationRoutes } from './annotations/routes.js';
import { artifactRoutes } from './artifact-routes.js';
import { assetRoutes } from './asset-routes.js';
import { changeRoutes } from './change-routes.js';
import { packageRoutes } from './packages/routes.js';
import { promotionRoutes } from './promotions/routes.js';
import { searchRoutes } from './search/routes.js';

const FEATURES = [
  artifactRoutes,
  searchRoutes,
  annotationRoutes,
  assetRoutes,
  packageRoutes,
  promotionRoutes,
  changeRoutes,
];

export function catalogRoutes(context: StoreContext): StoreRoute[] {
  return FEATURES.flatMap((routesOf) => routesOf(context));
}
