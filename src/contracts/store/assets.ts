import { Type } from '@sinclair/typebox';
import type { Static } from '@sinclair/typebox';
import { Bytes, Defaulted, Enum, NoBody, Nullable, Strict } from '../operation.js';
import { may } from './access.js';
import { declareOperations, REPOSITORY } from './declare.js';
import { download } from './downloads.js';
import {
  AssetPath,
  ByteCount,
  ExpectedRevision,
  HistoryPage,
  Id,
  Limit,
  Page,
  paged,
  pagedByRevision,
  pagedOnRequest,
  Revision,
  Sha256,
  Text,
  Time,
} from './values.js';

export const Asset = Type.Object({ path: AssetPath, revision: Revision, artifactId: Id });
export type Asset = Static<typeof Asset>;

export const AssetRevision = Type.Object({
  ...Asset.properties,
  actor: Nullable(Type.String()),
  createdAt: Nullable(Time),
  sourceRevision: Nullable(Revision),
});
export type AssetRevision = Static<typeof AssetRevision>;

export const RawResult = Type.Object({
  path: AssetPath,
  revision: Revision,
  created: Type.Boolean(),
  artifact: Type.Object({ id: Id, size: ByteCount, sha256: Sha256 }),
});
export type RawResult = Static<typeof RawResult>;

const Prefix = Defaulted(Text(0, 1024), '');
const ExistingRevision = Type.Integer({ ...ExpectedRevision, minimum: 1 });

export const assetOperations = declareOperations('catalog', {
  listAssets: {
    summary: 'List up to 1,000 paths under a prefix at once.',
    method: 'GET',
    path: `${REPOSITORY}/assets`,
    access: may('asset.read'),
    retry: 'read',
    query: Type.Object({ prefix: Prefix, ...pagedOnRequest }),
    responses: { 200: Page(Asset) },
  },
  listAssetPage: {
    summary: 'List the paths under a prefix, in UTF-8 byte order.',
    method: 'GET',
    path: `${REPOSITORY}/assets/page`,
    access: may('asset.read'),
    retry: 'read',
    query: Type.Object({ prefix: Prefix, ...paged }),
    responses: { 200: Page(Asset) },
  },
  getAsset: {
    summary: 'Read which artifact a path points to.',
    method: 'GET',
    path: `${REPOSITORY}/asset`,
    access: may('asset.read'),
    retry: 'read',
    query: Type.Object({ path: AssetPath }),
    responses: { 200: Asset },
  },
  setAsset: {
    summary: 'Point a path at an artifact.',
    method: 'PUT',
    path: `${REPOSITORY}/asset`,
    access: may('asset.write', 'artifact.read'),
    retry: 'compare-and-swap',
    body: Strict({ path: AssetPath, artifactId: Id, expectedRevision: ExpectedRevision }),
    responses: { 200: Asset },
  },
  deleteAsset: {
    summary: 'Delete a path and its history. Its artifacts stay.',
    method: 'DELETE',
    path: `${REPOSITORY}/asset`,
    access: may('asset.write', 'artifact.delete'),
    retry: 'compare-and-swap',
    body: Strict({ path: AssetPath, expectedRevision: ExistingRevision }),
    responses: { 204: NoBody },
  },
  getAssetHistory: {
    summary: 'List the revisions of a path, newest first.',
    method: 'GET',
    path: `${REPOSITORY}/asset/history`,
    access: may('asset.read'),
    retry: 'read',
    query: Type.Object({ path: AssetPath, ...pagedByRevision, limit: Limit(50) }),
    responses: { 200: HistoryPage(AssetRevision) },
  },
  getAssetRevision: {
    summary: 'Read one revision of a path.',
    method: 'GET',
    path: `${REPOSITORY}/asset/revision`,
    access: may('asset.read'),
    retry: 'read',
    query: Type.Object({ path: AssetPath, revision: Revision }),
    responses: { 200: AssetRevision },
  },
  restoreAsset: {
    summary: 'Point a path back at the artifact of an earlier revision.',
    method: 'POST',
    path: `${REPOSITORY}/asset/restore`,
    access: may('asset.restore', 'asset.read', 'artifact.read'),
    retry: 'compare-and-swap',
    body: Strict({
      path: AssetPath,
      sourceRevision: ExistingRevision,
      expectedRevision: ExistingRevision,
    }),
    responses: { 200: Asset },
  },
  putRawFile: {
    summary: 'Store a file at a path in one request.',
    method: 'PUT',
    path: `${REPOSITORY}/raw/{assetPath*}`,
    access: may(
      'upload.create',
      'upload.write',
      'upload.complete',
      'asset.read',
      'asset.write',
      'artifact.read',
    ),
    retry: 'idempotent',
    headers: Type.Object({
      'x-checksum-sha256': Type.Optional(Type.String({ pattern: '^[0-9a-fA-F]{64}$' })),
      'if-none-match': Type.Optional(Enum(['*'])),
    }),
    body: Bytes,
    responses: { 200: RawResult, 201: RawResult },
  },
  downloadRawFile: {
    summary: 'Download the file at a path.',
    method: 'GET',
    path: `${REPOSITORY}/raw/{assetPath*}`,
    access: may('content.read'),
    retry: 'read',
    ...download,
  },
});
