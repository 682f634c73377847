import { annotationOperations } from './annotations.js';
import { artifactOperations } from './artifacts.js';
import { assetOperations } from './assets.js';
import { authOperations } from './auth.js';
import { changeOperations } from './changes.js';
import { discoveryOperations } from './discovery.js';
import { downloadOperations, linkOperations } from './downloads.js';
import { healthOperations } from './health.js';
import { packageOperations } from './packages.js';
import { promotionOperations } from './promotions.js';
import { repositoryOperations, repositoryAdministration } from './repositories.js';
import { serviceAccountOperations } from './service-accounts.js';
import { uploadOperations } from './uploads.js';
import { userOperations } from './users.js';

const tables = [
  annotationOperations,
  artifactOperations,
  assetOperations,
  authOperations,
  changeOperations,
  discoveryOperations,
  downloadOperations,
  linkOperations,
  healthOperations,
  packageOperations,
  promotionOperations,
  repositoryOperations,
  repositoryAdministration,
  serviceAccountOperations,
  uploadOperations,
  userOperations,
] as const;

type Merged<Tables> = Tables extends readonly [infer First, ...infer Rest]
  ? First & Merged<Rest>
  : unknown;

/** Every operation of the store, by id. */
export const storeApi: Merged<typeof tables> = Object.assign({}, ...tables);
