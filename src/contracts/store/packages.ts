import { Type } from '@sinclair/typebox';
import type { Static } from '@sinclair/typebox';
import { Defaulted, Enum, Nullable } from '../operation.js';
import { may } from './access.js';
import { ARTIFACT, declareOperations, REPOSITORY } from './declare.js';
import { ByteCount, Id, JsonObject, Page, paged, Sha256, StageName, Text, Time } from './values.js';

export const Package = Type.Object({
  group: Type.String(),
  name: Type.String(),
  version: Type.String(),
  artifactId: Id,
  manifest: JsonObject,
});
export type Package = Static<typeof Package>;

export const PackageSelector = Type.Object({
  name: Text(1, 128),
  group: Defaulted(Text(0, 128), ''),
  version: Type.Optional(Text(1, 128)),
  range: Type.Optional(Text(1, 256)),
  stage: Type.Optional(StageName),
  prerelease: Defaulted(Type.Boolean(), false),
  order: Defaulted(Enum(['version', 'promoted']), 'version'),
});
export type PackageSelector = Static<typeof PackageSelector>;

export const ResolvedPackage = Type.Object({
  group: Type.String(),
  name: Type.String(),
  version: Type.String(),
  artifactId: Id,
  sha256: Sha256,
  size: ByteCount,
  publishedAt: Time,
  stagedAt: Nullable(Time),
  stages: Type.Array(StageName),
});
export type ResolvedPackage = Static<typeof ResolvedPackage>;

export const PackagePage = Type.Object({
  ...Page(Package).properties,
  groups: Type.Array(
    Type.Object({
      group: Type.String(),
      name: Nullable(Type.String()),
      artifactIds: Type.Array(Id),
    }),
  ),
});
export type PackagePage = Static<typeof PackagePage>;

export const packageOperations = declareOperations('catalog', {
  registerPackage: {
    summary: 'Register an artifact as the UPack package that it holds.',
    method: 'POST',
    path: `${ARTIFACT}/package`,
    access: may('package.publish', 'artifact.read'),
    retry: 'idempotent',
    responses: { 200: Package },
  },
  listPackages: {
    summary: 'List package versions.',
    method: 'GET',
    path: `${REPOSITORY}/packages`,
    access: may('package.read'),
    retry: 'read',
    query: Type.Object({
      group: Type.Optional(Text(0, 128)),
      name: Type.Optional(Text(1, 128)),
      sort: Defaulted(Enum(['group', 'name', 'version']), 'group'),
      direction: Defaulted(Enum(['asc', 'desc']), 'asc'),
      groupBy: Defaulted(Enum(['none', 'group', 'package']), 'none'),
      ...paged,
    }),
    responses: { 200: PackagePage },
  },
  resolvePackage: {
    summary: 'Find the package version that a selector names.',
    method: 'GET',
    path: `${REPOSITORY}/packages/resolve`,
    access: may('package.read'),
    retry: 'read',
    query: PackageSelector,
    responses: { 200: ResolvedPackage },
  },
});
