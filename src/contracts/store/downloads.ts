import { Type } from '@sinclair/typebox';
import type { Static } from '@sinclair/typebox';
import { Bytes, Defaulted, NoBody, Strict } from '../operation.js';
import { may } from './access.js';
import { ARTIFACT, declareOperations, REPOSITORY } from './declare.js';
import { PackageSelector } from './packages.js';
import { AssetPath, Id, Time } from './values.js';

export const DownloadHeaders = Type.Object({
  range: Type.Optional(Type.String()),
  'if-range': Type.Optional(Type.String()),
  'if-none-match': Type.Optional(Type.String()),
});
export type DownloadHeaders = Static<typeof DownloadHeaders>;

export const DownloadLink = Type.Object({
  id: Id,
  token: Type.String(),
  url: Type.String(),
  expiresAt: Time,
});
export type DownloadLink = Static<typeof DownloadLink>;

/** What every operation that answers with an artifact's bytes has in common. */
export const download = {
  headers: DownloadHeaders,
  responses: { 200: Bytes, 206: Bytes, 304: NoBody },
  responseHeaders: {
    ETag: 'The digest of the whole content, as "sha256:HEX".',
    'Content-Range': 'With 206: which bytes these are.',
    'Content-Disposition': "The artifact's name.",
    'X-Arkvory-Artifact-Id': 'The artifact that was served.',
  },
};

export const downloadOperations = declareOperations('transfers', {
  downloadArtifact: {
    summary: 'Download an artifact, or a range of it.',
    method: 'GET',
    path: `${ARTIFACT}/content`,
    access: { ...may('content.read'), link: true },
    retry: 'read',
    headId: 'headArtifactContent',
    // Mail and chat programs add parameters of their own to a link.
    query: Type.Object({ token: Type.Optional(Type.String()) }, { additionalProperties: true }),
    ...download,
  },
  downloadPackageContent: {
    summary: 'Download the package version that a selector resolves to.',
    method: 'GET',
    path: `${REPOSITORY}/packages/content`,
    access: may('content.read'),
    retry: 'read',
    query: PackageSelector,
    ...download,
    responseHeaders: {
      ...download.responseHeaders,
      'X-Arkvory-Package-Version': 'The version that was served.',
    },
  },
  downloadAssetContent: {
    summary: 'Download the file at a path given in the query.',
    method: 'GET',
    path: `${REPOSITORY}/asset/content`,
    access: may('content.read'),
    retry: 'read',
    query: Type.Object({ path: AssetPath }),
    ...download,
  },
});

export const linkOperations = declareOperations('catalog', {
  createDownloadLink: {
    summary: 'Create a link that downloads one artifact for a limited time.',
    method: 'POST',
    path: `${ARTIFACT}/links`,
    access: may('content.read'),
    retry: 'never-automatic',
    body: Type.Optional(
      Strict({ ttlSeconds: Defaulted(Type.Integer({ minimum: 60, maximum: 86_400 }), 3600) }),
    ),
    responses: { 201: DownloadLink },
  },
  revokeDownloadLink: {
    summary: 'Revoke a link of your own, or any link with artifact.delete.',
    method: 'DELETE',
    path: `${ARTIFACT}/links/{linkId}`,
    access: may('content.read'),
    retry: 'idempotent',
    responses: { 204: NoBody },
  },
});
