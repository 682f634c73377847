import { Type } from '@sinclair/typebox';
import type { Static } from '@sinclair/typebox';
import { Defaulted, Enum, NoBody, Nullable, Strict } from '../operation.js';
import { may } from './access.js';
import { ARTIFACT, declareOperations, REPOSITORY } from './declare.js';
import {
  Id,
  Limit,
  Page,
  pagedBySequence,
  pagedOnRequest,
  RepositoryName,
  Sequence,
  StageName,
  Text,
  Time,
} from './values.js';

const Comment = Nullable(Text(0, 1024));
const Mode = Enum(['copy', 'move']);

export const Stage = Type.Object({
  artifactId: Id,
  stage: StageName,
  promotedAt: Time,
  actor: Type.String(),
  comment: Comment,
});
export type Stage = Static<typeof Stage>;

export const Promotion = Type.Object({
  repository: RepositoryName,
  artifactId: Id,
  sourceRepository: RepositoryName,
  sourceArtifactId: Id,
  mode: Mode,
  created: Type.Boolean(),
  stages: Type.Array(StageName),
});
export type Promotion = Static<typeof Promotion>;

export const PromotionEvent = Type.Object({
  sequence: Sequence,
  repository: RepositoryName,
  artifactId: Id,
  action: Enum(['stage.added', 'stage.removed', 'promoted', 'received']),
  stage: Nullable(StageName),
  mode: Nullable(Mode),
  peerRepository: Nullable(RepositoryName),
  peerArtifactId: Nullable(Id),
  actor: Type.String(),
  comment: Comment,
  occurredAt: Time,
});
export type PromotionEvent = Static<typeof PromotionEvent>;

const IdList = Type.String({
  pattern: '^[0-9a-f-]{36}(,[0-9a-f-]{36}){0,99}$',
  description: 'Up to 100 artifact ids, joined by commas.',
});
const StageCursor = Type.Optional(Type.String({ pattern: '^[0-9a-f-]{36}/[a-z0-9_.-]{1,32}$' }));
const JournalQuery = Type.Object({ ...pagedBySequence, limit: Limit(50) });

export const promotionOperations = declareOperations('catalog', {
  listArtifactStages: {
    summary: "List an artifact's stages.",
    method: 'GET',
    path: `${ARTIFACT}/stages`,
    access: may('artifact.read'),
    retry: 'read',
    query: Type.Object({ ...pagedOnRequest, after: StageCursor }),
    responses: { 200: Page(Stage) },
  },
  setArtifactStage: {
    summary: 'Give an artifact a stage.',
    method: 'PUT',
    path: `${ARTIFACT}/stages/{stage}`,
    access: may('artifact.promote', 'artifact.read'),
    retry: 'idempotent',
    body: Type.Optional(Strict({ comment: Type.Optional(Comment) })),
    responses: { 200: Stage },
  },
  removeArtifactStage: {
    summary: 'Take a stage from an artifact.',
    method: 'DELETE',
    path: `${ARTIFACT}/stages/{stage}`,
    access: may('artifact.promote', 'artifact.read'),
    retry: 'idempotent',
    responses: { 204: NoBody },
  },
  listStagedArtifacts: {
    summary: 'List the stages held in a repository.',
    method: 'GET',
    path: `${REPOSITORY}/stages`,
    access: may('artifact.list'),
    retry: 'read',
    query: Type.Object({
      stage: Type.Optional(StageName),
      ids: Type.Optional(IdList),
      after: StageCursor,
      limit: Limit(100),
    }),
    responses: { 200: Page(Stage) },
  },
  // The handler also asks for artifact.promote: on the target, and for a move on the source.
  promoteArtifact: {
    summary: 'Copy or move an artifact to another repository, without a transfer.',
    method: 'POST',
    path: `${ARTIFACT}/promote`,
    access: may('artifact.read', 'content.read'),
    retry: 'idempotent',
    body: Strict({
      target: RepositoryName,
      mode: Defaulted(Mode, 'copy'),
      stages: Defaulted(Type.Array(StageName, { maxItems: 16, uniqueItems: true }), []),
      comment: Type.Optional(Comment),
    }),
    responses: { 200: Promotion, 201: Promotion },
  },
  listArtifactPromotions: {
    summary: "List an artifact's stage changes and promotions, oldest first.",
    method: 'GET',
    path: `${ARTIFACT}/promotions`,
    access: may('artifact.read'),
    retry: 'read',
    query: JournalQuery,
    responses: { 200: Page(PromotionEvent) },
  },
  listRepositoryPromotions: {
    summary: "List a repository's stage changes and promotions, oldest first.",
    method: 'GET',
    path: `${REPOSITORY}/promotions`,
    access: may('artifact.list'),
    retry: 'read',
    query: JournalQuery,
    responses: { 200: Page(PromotionEvent) },
  },
});
