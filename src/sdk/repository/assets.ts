import { storeApi } from '../../contracts/store/api.js';
import type { Artifact } from '../../contracts/store/artifacts.js';
import type { Asset, RawResult } from '../../contracts/store/assets.js';
import { AssetPath, MAX_PAGE_SIZE } from '../../contracts/store/values.js';
import { ArkvoryClientError, ArkvoryHttpError, refusal } from '../errors.js';
import { MethodGroup } from '../methods.js';
import type { ByteSource } from '../platform/types.js';
import type { CallOptions } from '../request.js';
import { startDownload } from '../transfer/download.js';
import type { Download, DownloadOptions } from '../transfer/download.js';
import { needsParts } from '../transfer/parts.js';
import { sha256Of, sizeOf } from '../transfer/source.js';
import { Uploads } from './uploads.js';
import type { UploadOptions } from './uploads.js';

export interface PutOptions extends UploadOptions {
  /** Fail with 409 `already_exists` if the path exists, even through an attempt of this call. */
  ifAbsent?: boolean;
}

type HashedPut = PutOptions & { sha256: string };

const VALID_PATH = new RegExp(AssetPath.pattern!, 'u');

/** The store would refuse a bad path only after all the parts had been sent. */
export function requireValidPath(path: string): void {
  if (VALID_PATH.test(path) && Array.from(path).length <= AssetPath.maxLength!) return;
  const message =
    `${JSON.stringify(path)} is not a valid path. A path has up to 1,024 characters, ` +
    'no empty, "." or ".." segment, and no backslash, colon or control character.';
  throw new ArkvoryClientError('invalid_argument', message);
}

function holds(
  { descriptor }: Artifact,
  { sha256, labels = [], metadata = {} }: HashedPut,
): boolean {
  return (
    descriptor.sha256 === sha256 &&
    labels.every((label) => descriptor.labels.includes(label)) &&
    Object.entries(metadata).every(([key, value]) => descriptor.metadata[key] === value)
  );
}

/** The paths of one repository. */
export class Assets extends MethodGroup<'repository'> {
  readonly page = this.method('listAssetPage');
  readonly set = this.method('setAsset');
  readonly delete = this.method('deleteAsset');
  readonly history = this.method('getAssetHistory');
  readonly revision = this.method('getAssetRevision');
  readonly restore = this.method('restoreAsset');

  get(path: string, options?: CallOptions): Promise<Asset> {
    return this.method('getAsset')({ path }, options);
  }

  /** Every path that starts with `prefix`, in UTF-8 byte order. */
  async *list(prefix = '', options?: CallOptions): AsyncGenerator<Asset> {
    yield* this.page({ prefix, limit: MAX_PAGE_SIZE }, options);
  }

  download(path: string, options?: DownloadOptions): Promise<Download> {
    const params = { ...this.bound, assetPath: path };
    return startDownload(this.connection, storeApi.downloadRawFile, { params }, options);
  }

  /** Stores a file at a path. If the path holds it already, `created` is false. */
  async put(path: string, source: ByteSource, options: PutOptions = {}): Promise<RawResult> {
    requireValidPath(path);
    const { signal, onProgress, ifAbsent, labels, metadata } = options;
    const sha256 = options.sha256?.toLowerCase() ?? (await sha256Of(source, options));
    if (needsParts(source) || labels || metadata) {
      return this.#putAsUpload(path, source, { ...options, sha256 });
    }
    return this.connection.call(storeApi.putRawFile, {
      params: { ...this.bound, assetPath: path },
      headers: { 'x-checksum-sha256': sha256, 'if-none-match': ifAbsent ? '*' : undefined },
      body: source,
      onProgress,
      signal,
    });
  }

  async #putAsUpload(path: string, source: ByteSource, options: HashedPut): Promise<RawResult> {
    const resultOf = ({ revision, artifactId }: Asset, created: boolean): RawResult => {
      const artifact = { id: artifactId, size: String(sizeOf(source)), sha256: options.sha256 };
      return { path, revision, created, artifact };
    };
    const current = await this.#find(path, options);
    if (current && options.ifAbsent) throw refusal('already_exists');
    if (current && holds(await this.method('getArtifact')(current.artifactId, options), options)) {
      return resultOf(current, false);
    }

    const name = path.slice(path.lastIndexOf('/') + 1);
    const { id } = await new Uploads(this.connection, this.bound).send(name, source, options);
    const change = { path, artifactId: id, expectedRevision: current?.revision ?? 0 };
    const asset = await this.connection.backoff(options.signal).reconcile(
      current,
      async (seen) => (seen?.artifactId === id ? seen : this.set(change, options)),
      () => this.#find(path, options),
    );
    return resultOf(asset, true);
  }

  async #find(path: string, options: CallOptions): Promise<Asset | undefined> {
    try {
      return await this.get(path, options);
    } catch (error) {
      if (error instanceof ArkvoryHttpError && error.status === 404) return undefined;
      throw error;
    }
  }
}
