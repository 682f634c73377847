import { Type } from '@sinclair/typebox';
import type { Static } from '@sinclair/typebox';
import { Enum, NoBody, Nullable, Strict } from '../operation.js';
import { may } from './access.js';
import { ARTIFACT, declareOperations, REPOSITORY } from './declare.js';
import { Upload } from './uploads.js';
import {
  ByteCount,
  Id,
  Label,
  Labels,
  Limit,
  MetadataKey,
  Page,
  pagedById,
  Revision,
  StageName,
  Text,
  Time,
} from './values.js';

/** A published upload, under the same id. */
export const Artifact = Type.Object({ ...Upload.properties, status: Enum(['available']) });
export type Artifact = Static<typeof Artifact>;

export const SearchHit = Type.Object({
  id: Id,
  name: Type.String(),
  size: ByteCount,
  createdAt: Time,
  publishedAt: Nullable(Time),
  labels: Labels,
  stages: Type.Array(StageName),
});
export type SearchHit = Static<typeof SearchHit>;

export const Blocker = Enum([
  'reference',
  'asset_history',
  'attachment_history',
  'promotion_stage',
  'protected_label',
]);
export type Blocker = Static<typeof Blocker>;

export const DeletionCandidate = Type.Object({
  id: Id,
  name: Type.String(),
  size: ByteCount,
  publishedAt: Time,
  annotationRevision: Revision,
  blockers: Type.Array(Blocker),
});
export type DeletionCandidate = Static<typeof DeletionCandidate>;

export const Deletion = Type.Object({
  id: Id,
  outcome: Enum([
    'deleted',
    'already_deleted',
    'protected',
    'changed',
    'not_eligible',
    'not_found',
  ]),
  blockers: Type.Array(Blocker),
});
export type Deletion = Static<typeof Deletion>;

const Reference = Strict({
  key: Type.String({ minLength: 1, maxLength: 256, pattern: '^[A-Za-z0-9_.:/-]*$' }),
});

export const artifactOperations = declareOperations('catalog', {
  listArtifacts: {
    summary: 'List artifacts by id.',
    method: 'GET',
    path: `${REPOSITORY}/artifacts`,
    access: may('artifact.list'),
    retry: 'read',
    query: Type.Object(pagedById),
    responses: { 200: Page(Artifact) },
  },
  getArtifact: {
    summary: 'Read an artifact.',
    method: 'GET',
    path: ARTIFACT,
    access: may('artifact.read'),
    retry: 'read',
    responses: { 200: Artifact },
  },
  searchArtifacts: {
    summary: 'Find artifacts by name, label, collection or metadata.',
    method: 'GET',
    path: `${REPOSITORY}/search`,
    access: may('artifact.list'),
    retry: 'read',
    query: Type.Object({
      q: Type.Optional(Text(0, 1024)),
      label: Type.Optional(Label),
      collection: Type.Optional(Label),
      metadataKey: Type.Optional(MetadataKey),
      metadataValue: Type.Optional(Text(0, 1024)),
      ...pagedById,
      limit: Limit(100),
    }),
    responses: { 200: Page(SearchHit) },
  },
  addReference: {
    summary: 'Protect an artifact from deletion under a key.',
    method: 'POST',
    path: `${ARTIFACT}/references`,
    access: { ...may('reference.write', 'artifact.read'), own: 'reference' },
    retry: 'idempotent',
    body: Reference,
    responses: { 204: NoBody },
  },
  removeReference: {
    summary: "Remove one of the caller's references.",
    method: 'DELETE',
    path: `${ARTIFACT}/references`,
    access: { ...may('reference.write', 'artifact.read'), own: 'reference' },
    retry: 'idempotent',
    body: Reference,
    responses: { 204: NoBody },
  },
  inspectArtifactDeletion: {
    summary: 'Read what would block deleting an artifact.',
    method: 'GET',
    path: `${ARTIFACT}/deletion`,
    access: may('artifact.delete'),
    retry: 'read',
    responses: { 200: DeletionCandidate },
  },
  deleteArtifact: {
    summary: 'Delete an artifact, unless something holds it.',
    method: 'DELETE',
    path: ARTIFACT,
    access: may('artifact.delete'),
    retry: 'idempotent',
    body: Strict({ expectedAnnotationRevision: Revision }),
    responses: { 200: Deletion },
  },
});
