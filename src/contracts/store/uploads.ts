import { Type } from '@sinclair/typebox';
import type { Static } from '@sinclair/typebox';
import { Bytes, Defaulted, Enum, NoBody, Nullable, Strict } from '../operation.js';
import { may } from './access.js';
import { declareOperations, REPOSITORY, V1 } from './declare.js';
import {
  ByteCount,
  FileName,
  Id,
  IdempotencyHeaders,
  Labels,
  Metadata,
  Page,
  pagedOnRequest,
  PartIndex,
  RepositoryName,
  Sha256,
  Time,
} from './values.js';

const UPLOAD = `${REPOSITORY}/uploads/{id}` as const;

export const Descriptor = Type.Object({
  name: Type.String(),
  size: ByteCount,
  sha256: Sha256,
  labels: Labels,
  metadata: Metadata,
});
export type Descriptor = Static<typeof Descriptor>;

export const Upload = Type.Object({
  id: Id,
  repository: RepositoryName,
  status: Enum(['pending', 'available', 'cancelled']),
  createdAt: Time,
  expiresAt: Time,
  descriptor: Descriptor,
});
export type Upload = Static<typeof Upload>;

export const Part = Type.Object({ index: PartIndex, size: ByteCount, sha256: Sha256 });
export type Part = Static<typeof Part>;

export const CompletionJob = Type.Object({
  id: Id,
  uploadId: Id,
  repository: RepositoryName,
  owner: Type.String(),
  status: Enum(['queued', 'running', 'completed', 'failed']),
  generation: Type.Integer(),
  attempts: Type.Integer(),
  errorCode: Nullable(Type.String()),
  credentialId: Type.Optional(Id),
});
export type CompletionJob = Static<typeof CompletionJob>;

export const uploadOperations = declareOperations('transfers', {
  createUpload: {
    summary: 'Reserve an upload of a declared size and SHA-256.',
    method: 'POST',
    path: `${REPOSITORY}/uploads`,
    access: may('upload.create'),
    retry: 'idempotency-key',
    headers: IdempotencyHeaders,
    body: Strict({
      name: FileName,
      size: ByteCount,
      sha256: Sha256,
      labels: Defaulted(Labels, []),
      metadata: Defaulted(Metadata, {}),
    }),
    responses: { 201: Upload },
    responseHeaders: { Location: 'The address of the upload.' },
  },
  getUpload: {
    summary: 'Read an upload.',
    method: 'GET',
    path: UPLOAD,
    access: { ...may('upload.read'), own: 'upload' },
    retry: 'read',
    responses: { 200: Upload },
  },
  cancelUpload: {
    summary: 'Cancel a pending upload.',
    method: 'DELETE',
    path: UPLOAD,
    access: { ...may('upload.cancel'), own: 'upload' },
    retry: 'reconcile-upload',
    responses: { 200: Upload },
  },
  putUploadContent: {
    summary: 'Send the whole file, and publish it if it matches.',
    method: 'PUT',
    path: `${UPLOAD}/content`,
    access: { ...may('upload.write', 'upload.complete'), own: 'upload' },
    retry: 'reconcile-upload',
    body: Bytes,
    responses: { 200: Upload },
  },
  listUploadParts: {
    summary: 'List the stored parts of an upload.',
    method: 'GET',
    path: `${UPLOAD}/parts`,
    access: { ...may('upload.read'), own: 'upload' },
    retry: 'read',
    query: Type.Object(pagedOnRequest),
    responses: { 200: Type.Object({ partBytes: Type.Integer(), ...Page(Part).properties }) },
  },
  putUploadPart: {
    summary: 'Send one part.',
    method: 'PUT',
    path: `${UPLOAD}/parts/{index}`,
    access: { ...may('upload.write'), own: 'upload' },
    retry: 'reconcile-upload',
    headers: Type.Object({ 'x-content-sha256': Sha256 }),
    body: Bytes,
    responses: { 204: NoBody },
  },
  completeUpload: {
    summary: 'Check the parts and publish them as one artifact.',
    method: 'POST',
    path: `${UPLOAD}/complete`,
    access: { ...may('upload.complete'), own: 'upload' },
    retry: 'reconcile-upload',
    responses: { 200: Upload },
  },
  enqueueCompletion: {
    summary: 'Queue a job that completes the upload.',
    method: 'POST',
    path: `${UPLOAD}/complete-async`,
    access: { ...may('upload.complete'), own: 'upload' },
    retry: 'reconcile-job',
    responses: { 202: CompletionJob },
  },
  getCompletionJob: {
    summary: 'Read a completion job.',
    method: 'GET',
    path: `${V1}/jobs/{id}`,
    access: { kind: 'own-job', actions: ['job.read'] },
    retry: 'read',
    responses: { 200: CompletionJob },
  },
});
