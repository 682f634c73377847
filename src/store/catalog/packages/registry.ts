import { prepare } from '../../database.js';
import type { Db, Tx } from '../../database.js';
import { StoreError } from '../../errors.js';
import type { ArtifactKey } from '../artifacts.js';
import { recordChange } from '../changes.js';
import { addChoice, ANY_STAGE } from './choices.js';
import type { PackageKey, PackageTables } from './schema.js';
import type { Manifest } from './manifest.js';
import { parseVersion, precedenceOf } from './versions.js';

type Identity = Pick<Manifest, 'group' | 'name' | 'version'>;
export type PackageRow = PackageTables['packages'];

const selectPackage = prepare((db, { repository, artifactId }: ArtifactKey) =>
  db
    .selectFrom('packages')
    .selectAll()
    .where((where) => where.and({ repository, artifactId })),
);

const selectOwner = prepare((db, key: Omit<PackageTables['packageVersions'], 'artifactId'>) => {
  const { repository, groupKey, nameKey, versionKey } = key;
  return db
    .selectFrom('packageVersions')
    .select('artifactId')
    .where((where) => where.and({ repository, groupKey, nameKey, versionKey }));
});

const insertOwner = prepare((db, row: PackageTables['packageVersions']) => {
  const { repository, groupKey, nameKey, versionKey, artifactId } = row;
  return db
    .insertInto('packageVersions')
    .values({ repository, groupKey, nameKey, versionKey, artifactId })
    .onConflict((conflict) => conflict.doNothing());
});

const insertPackage = prepare((db, row: PackageRow) => {
  const { repository, artifactId, groupKey, nameKey, precedence, prerelease } = row;
  const keys = { repository, artifactId, groupKey, nameKey, precedence, prerelease };
  const { group, name, version, manifest } = row;
  return db.insertInto('packages').values({ ...keys, group, name, version, manifest });
});

const selectStages = prepare((db, { repository, artifactId }: ArtifactKey) =>
  db
    .selectFrom('stages')
    .select(['stage', 'promotedAt'])
    .where((where) => where.and({ repository, artifactId })),
);

export function packageKeyOf({ group, name }: Pick<Identity, 'group' | 'name'>): PackageKey {
  return { groupKey: group.toLowerCase(), nameKey: name.toLowerCase() };
}

export function findPackage(db: Db, artifact: ArtifactKey): Promise<PackageRow | undefined> {
  return db.first(selectPackage, artifact);
}

/** The id of the artifact that took a version, which may since have been deleted. */
export async function findVersionOwner(
  db: Db,
  repository: string,
  identity: Identity,
): Promise<string | undefined> {
  const versionKey = identity.version.toLowerCase();
  const owner = await db.first(selectOwner, { repository, ...packageKeyOf(identity), versionKey });
  return owner?.artifactId;
}

/** Gives a version to an artifact that has no package yet. The write fails if it is taken. */
export function addPackage(tx: Tx, artifact: ArtifactKey, manifest: Manifest, actor: string): void {
  const version = parseVersion(manifest.version)!;
  const row = {
    ...manifest,
    ...artifact,
    ...packageKeyOf(manifest),
    versionKey: manifest.version.toLowerCase(),
    precedence: precedenceOf(version),
    prerelease: Number(version.prerelease.length > 0),
  };
  tx.defer(insertOwner, row, () => new StoreError('version_exists'));
  tx.defer(insertPackage, row);
  addChoice(tx, { ...artifact, stage: ANY_STAGE, promotedAt: 0 });
  recordChange(tx, { ...artifact, action: 'package.register', actor });
}

/** May be repeated. Stages that the artifact already holds count for resolution too. */
export async function registerPackage(
  tx: Tx,
  artifact: ArtifactKey,
  manifest: Manifest,
  actor: string,
): Promise<void> {
  if (await findPackage(tx, artifact)) return;
  const stages = await tx.all(selectStages, artifact);
  addPackage(tx, artifact, manifest, actor);
  for (const stage of stages) addChoice(tx, { ...artifact, ...stage });
}
