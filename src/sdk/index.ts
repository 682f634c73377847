export type { Output } from '../contracts/operation.js';
export { storeApi } from '../contracts/store/api.js';
export type { Artifact } from '../contracts/store/artifacts.js';
export type { Asset, RawResult } from '../contracts/store/assets.js';
export type { Principal, SignIn } from '../contracts/store/auth.js';
export type { Upload } from '../contracts/store/uploads.js';
export { ArkvoryClient } from './client.js';
export type { RepositoryClient } from './client.js';
export type { ClientOptions, TokenCallback } from './connection.js';
export type { Download } from './download.js';
export {
  ArkvoryClientError,
  ArkvoryHttpError,
  ArkvoryIntegrityError,
  ArkvoryNetworkError,
} from './errors.js';
export type { ByteSource, RereadableBytes, Transport } from './platform/types.js';
export type { PutOptions } from './raw.js';
export type { CallOptions, Input } from './request.js';
