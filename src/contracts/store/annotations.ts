import { Type } from '@sinclair/typebox';
import type { Static } from '@sinclair/typebox';
import { Enum, Nullable, Strict } from '../operation.js';
import { may } from './access.js';
import { ARTIFACT, declareOperations } from './declare.js';
import {
  ExpectedRevision,
  FileName,
  HistoryPage,
  Id,
  Labels,
  Limit,
  Metadata,
  pagedByRevision,
  Revision,
  Text,
  Time,
} from './values.js';

export const Annotations = Type.Object({
  revision: Revision,
  labels: Labels,
  metadata: Metadata,
  collections: Labels,
});
export type Annotations = Static<typeof Annotations>;

export const Attachment = Strict({
  name: FileName,
  kind: Enum(['manifest', 'sbom', 'signature', 'report', 'file']),
  artifactId: Id,
  description: Text(0, 512),
});
export type Attachment = Static<typeof Attachment>;

const Attachments = Type.Array(Attachment, { maxItems: 32 });

export const AttachmentSet = Type.Object({
  revision: Revision,
  items: Attachments,
  actor: Nullable(Type.String()),
  createdAt: Nullable(Time),
});
export type AttachmentSet = Static<typeof AttachmentSet>;

export const annotationOperations = declareOperations('catalog', {
  getAnnotations: {
    summary: "Read an artifact's labels, metadata and collections.",
    method: 'GET',
    path: `${ARTIFACT}/annotations`,
    access: may('annotation.read'),
    retry: 'read',
    responses: { 200: Annotations },
  },
  setAnnotations: {
    summary: "Replace an artifact's annotations. What is left out is emptied.",
    method: 'PUT',
    path: `${ARTIFACT}/annotations`,
    access: may('annotation.write', 'artifact.read'),
    retry: 'compare-and-swap',
    body: Strict({
      expectedRevision: ExpectedRevision,
      value: Strict({
        labels: Type.Optional(Labels),
        metadata: Type.Optional(Metadata),
        collections: Type.Optional(Labels),
      }),
    }),
    responses: { 200: Annotations },
  },
  getBuildAttachments: {
    summary: 'Read the artifacts attached to a build.',
    method: 'GET',
    path: `${ARTIFACT}/attachments`,
    access: may('annotation.read'),
    retry: 'read',
    responses: { 200: AttachmentSet },
  },
  replaceBuildAttachments: {
    summary: 'Replace the artifacts attached to a build.',
    method: 'PUT',
    path: `${ARTIFACT}/attachments`,
    access: may('annotation.write', 'artifact.read'),
    retry: 'compare-and-swap',
    body: Strict({ expectedRevision: ExpectedRevision, items: Attachments }),
    responses: { 200: AttachmentSet },
  },
  getBuildAttachmentHistory: {
    summary: "List a build's attachment sets, newest first.",
    method: 'GET',
    path: `${ARTIFACT}/attachments/history`,
    access: may('annotation.read'),
    retry: 'read',
    query: Type.Object({ ...pagedByRevision, limit: Limit(20) }),
    responses: { 200: HistoryPage(AttachmentSet) },
  },
});
