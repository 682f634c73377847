import type { Generated } from 'kysely';
import { addIndex, required } from '../../../base/database/migrate.js';
import type { Migration } from '../../../base/database/migrate.js';
import type { ArtifactKey } from '../artifacts.js';
import { artifactTable } from '../schema.js';

/** A package's group and name, in lower case. */
export interface PackageKey {
  groupKey: string;
  nameKey: string;
}

export interface PackageTables {
  /** Which artifact took each version. A row outlives it, so no version is ever used twice. */
  packageVersions: ArtifactKey & PackageKey & { versionKey: string };
  packages: ArtifactKey &
    PackageKey & {
      /** Sorts as the version does. */
      precedence: string;
      prerelease: number;
      group: string;
      name: string;
      version: string;
      /** The text of `upack.json`. */
      manifest: string;
    };
  /** What resolution chooses from: a version once under the empty stage, and under each it holds. */
  packageChoices: ArtifactKey &
    PackageKey & {
      sequence: Generated<number>;
      stage: string;
      prerelease: number;
      precedence: string;
      promotedAt: number;
    };
}

/** One for each order of the list under each of its filters. */
const LIST_INDEXES = [
  ['groupKey', 'nameKey', 'precedence'],
  ['groupKey', 'precedence', 'nameKey'],
  ['nameKey', 'groupKey', 'precedence'],
  ['nameKey', 'precedence', 'groupKey'],
  ['precedence', 'groupKey', 'nameKey'],
];

export const createPackageTables: Migration = {
  name: 'packages',
  async up(db, types) {
    const ofPackage = ['repository', 'groupKey', 'nameKey'] as const;
    await db.schema
      .createTable('packageVersions')
      .addColumn('repository', types.key, required)
      .addColumn('groupKey', types.key, required)
      .addColumn('nameKey', types.key, required)
      .addColumn('versionKey', types.key, required)
      .addColumn('artifactId', 'text', required)
      .addPrimaryKeyConstraint('packageVersionsKey', [...ofPackage, 'versionKey'])
      .execute();

    await artifactTable(db, types, 'packages')
      .addColumn('groupKey', types.key, required)
      .addColumn('nameKey', types.key, required)
      .addColumn('precedence', types.key, required)
      .addColumn('prerelease', 'integer', required)
      .addColumn('group', 'text', required)
      .addColumn('name', 'text', required)
      .addColumn('version', 'text', required)
      .addColumn('manifest', 'text', required)
      .addPrimaryKeyConstraint('packagesKey', ['repository', 'artifactId'])
      .execute();
    for (const columns of LIST_INDEXES) await addIndex(db, 'packages', ['repository', ...columns]);

    await artifactTable(db, types, 'packageChoices')
      .addColumn('sequence', types.serial)
      .addColumn('groupKey', types.key, required)
      .addColumn('nameKey', types.key, required)
      .addColumn('stage', types.key, required)
      .addColumn('prerelease', 'integer', required)
      .addColumn('precedence', types.key, required)
      .addColumn('promotedAt', 'bigint', required)
      .addUniqueConstraint('packageChoicesKey', ['repository', 'artifactId', 'stage'])
      .execute();
    await db.schema
      .createIndex('packageChoicesByVersion')
      .on('packageChoices')
      .columns([...ofPackage, 'stage', 'prerelease', 'precedence'])
      .execute();
    await db.schema
      .createIndex('packageChoicesByTime')
      .on('packageChoices')
      .columns([...ofPackage, 'stage', 'promotedAt', 'sequence', 'prerelease', 'precedence'])
      .execute();
  },
};
