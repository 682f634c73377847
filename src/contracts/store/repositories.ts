import { Type } from '@sinclair/typebox';
import type { Static } from '@sinclair/typebox';
import { Enum, Strict } from '../operation.js';
import { may, RepositoryAction } from './access.js';
import { declareOperations, REPOSITORY, V1 } from './declare.js';
import { Id, Page, paged, RepositoryName } from './values.js';

export const Repository = Type.Object({
  id: RepositoryName,
  formats: Type.Array(Enum(['upack', 'assets'])),
  permissions: Type.Array(RepositoryAction),
});
export type Repository = Static<typeof Repository>;

export const repositoryOperations = declareOperations('discovery', {
  listRepositories: {
    summary: 'List the repositories that the caller can see, by name.',
    method: 'GET',
    path: `${V1}/repositories`,
    access: { kind: 'repository-list', actions: ['repository.read'] },
    retry: 'read',
    query: Type.Object(paged),
    responses: { 200: Page(Repository) },
  },
  getRepository: {
    summary: "Read a repository and the caller's actions on it.",
    method: 'GET',
    path: REPOSITORY,
    access: { ...may('repository.read'), hidden: true },
    retry: 'read',
    responses: { 200: Repository },
  },
});

export const repositoryAdministration = declareOperations('administration', {
  createRepository: {
    summary: 'Create a repository, for a group to manage: by default, arkvory-owners.',
    method: 'POST',
    path: `${V1}/repositories`,
    access: { kind: 'admin' },
    retry: 'never-automatic',
    body: Strict({ id: RepositoryName, groupId: Type.Optional(Id) }),
    responses: { 201: Repository },
  },
});
