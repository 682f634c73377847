export type { Output } from '../contracts/operation.js';
export type { Binding } from '../contracts/store/access.js';
export type { Annotations, Attachment } from '../contracts/store/annotations.js';
export { storeApi } from '../contracts/store/api.js';
export type { Artifact } from '../contracts/store/artifacts.js';
export type { Asset, RawResult } from '../contracts/store/assets.js';
export type { Principal, SignIn, Token, User } from '../contracts/store/auth.js';
export type { Package, PackageSelector } from '../contracts/store/packages.js';
export type { ServiceAccount, ServiceKey } from '../contracts/store/service-accounts.js';
export type { Upload } from '../contracts/store/uploads.js';
export type { Group } from '../contracts/store/users.js';
export { ArkvoryClient } from './client.js';
export type { ClientOptions, TokenCallback } from './connection.js';
export {
  ArkvoryClientError,
  ArkvoryHttpError,
  ArkvoryIntegrityError,
  ArkvoryNetworkError,
} from './errors.js';
export type { Listing, Page } from './pages.js';
export type { ByteSource, RereadableBytes, Transport } from './platform/types.js';
export type { PutOptions } from './repository/assets.js';
export type { RepositoryClient } from './repository/client.js';
export type { UploadOptions } from './repository/uploads.js';
export type { CallOptions, Input } from './request.js';
export type { Download, DownloadOptions } from './transfer/download.js';
export type { Progress } from './transfer/progress.js';
