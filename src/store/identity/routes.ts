import type { StoreContext } from '../context.js';
import type { StoreRoute } from '../http/handle.js';
import { authRoutes } from './auth-routes.js';
import { linkRoutes } from './links.js';
import { repositoryRoutes } from './repository-routes.js';
import { serviceRoutes } from './services/routes.js';
import { userRoutes } from './user-routes.js';

export function identityRoutes(context: StoreContext): StoreRoute[] {
  const features = [authRoutes, userRoutes, serviceRoutes, repositoryRoutes, linkRoutes];
  return features.flatMap((routesOf) => routesOf(context));
}
