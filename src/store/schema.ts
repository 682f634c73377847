import type { Migration } from '../base/database/migrate.js';
import { createBlobTables } from './blobs/schema.js';
import type { BlobTables } from './blobs/schema.js';
import { createAnnotationTables } from './catalog/annotations/schema.js';
import type { AnnotationTables } from './catalog/annotations/schema.js';
import { createPackageTables } from './catalog/packages/schema.js';
import type { PackageTables } from './catalog/packages/schema.js';
import { createPromotionTables } from './catalog/promotions/schema.js';
import type { PromotionTables } from './catalog/promotions/schema.js';
import { createCatalogTables } from './catalog/schema.js';
import type { CatalogTables } from './catalog/schema.js';
import { createSearchTables } from './catalog/search/schema.js';
import type { SearchTables } from './catalog/search/schema.js';
import { createIdentityTables } from './identity/schema.js';
import type { IdentityTables } from './identity/schema.js';
import { createServiceTables } from './identity/services/schema.js';
import type { ServiceTables } from './identity/services/schema.js';
import { createTransferTables } from './transfers/schema.js';
import type { TransferTables } from './transfers/schema.js';

export interface Tables
  extends
    IdentityTables,
    ServiceTables,
    BlobTables,
    CatalogTables,
    AnnotationTables,
    PackageTables,
    PromotionTables,
    SearchTables,
    TransferTables {}

/** In the order that they apply: a table comes after those that it refers to. */
export const MIGRATIONS: readonly Migration[] = [
  createIdentityTables,
  createServiceTables,
  createBlobTables,
  createCatalogTables,
  createAnnotationTables,
  createPackageTables,
  createPromotionTables,
  createSearchTables,
  createTransferTables,
];
