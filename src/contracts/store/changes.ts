import { Type } from '@sinclair/typebox';
import type { Static } from '@sinclair/typebox';
import { Enum, Nullable } from '../operation.js';
import { may } from './access.js';
import { declareOperations, REPOSITORY } from './declare.js';
import { Id, Page, pagedBySequence, Sequence, Time } from './values.js';

export const ChangeAction = Enum([
  'artifact.publish',
  'artifact.delete',
  'artifact.promote',
  'artifact.receive',
  'annotations.replace',
  'attachments.replace',
  'package.register',
  'asset.replace',
  'asset.restore',
  'asset.delete',
  'reference.add',
  'reference.remove',
  'stage.add',
  'stage.remove',
]);
export type ChangeAction = Static<typeof ChangeAction>;

export const AuditEntry = Type.Object({
  sequence: Sequence,
  actor: Type.String(),
  action: ChangeAction,
  artifactId: Id,
  occurredAt: Time,
});
export type AuditEntry = Static<typeof AuditEntry>;

export const Change = Type.Object({
  sequence: Sequence,
  action: ChangeAction,
  artifactId: Id,
  detail: Nullable(Type.String()),
});
export type Change = Static<typeof Change>;

export const changeOperations = declareOperations('catalog', {
  getCatalogAudit: {
    summary: 'List who changed what in a repository, oldest first.',
    method: 'GET',
    path: `${REPOSITORY}/audit`,
    access: may('audit.read'),
    retry: 'read',
    query: Type.Object(pagedBySequence),
    responses: { 200: Page(AuditEntry) },
  },
  listCatalogChanges: {
    summary: 'Follow the changes to a repository.',
    method: 'GET',
    path: `${REPOSITORY}/changes`,
    access: may('artifact.list'),
    retry: 'read',
    query: Type.Object(pagedBySequence),
    responses: { 200: Type.Object({ ...Page(Change).properties, head: Sequence }) },
  },
});
