import type { Selectable } from 'kysely';
import type { Artifact } from '../../contracts/store/artifacts.js';
import { prepare, timestamp } from '../database.js';
import type { Db } from '../database.js';
import { found } from '../errors.js';
import type { CatalogTables } from './schema.js';

/** How long after its creation an upload may still be completed. */
export const UPLOAD_LIFETIME_MS = 7 * 24 * 60 * 60 * 1000;

export type ArtifactRow = Selectable<CatalogTables['artifacts']>;

/** As much of an artifact as a download needs. */
export type ArtifactFile = Pick<ArtifactRow, 'id' | 'name' | 'size' | 'sha256'>;

/** Names an artifact, as the tables that refer to one do. */
export interface ArtifactKey {
  repository: string;
  artifactId: string;
}

export function keyOf({ repository, id }: { repository: string; id: string }): ArtifactKey {
  return { repository, artifactId: id };
}

const selectArtifact = prepare((db, { repository, id }: { repository: string; id: string }) =>
  db.selectFrom('artifacts').selectAll().where('repository', '=', repository).where('id', '=', id),
);

export function findArtifact(
  db: Db,
  repository: string,
  id: string,
): Promise<ArtifactRow | undefined> {
  return db.lookUp(selectArtifact, { repository, id });
}

export async function getArtifact(db: Db, repository: string, id: string): Promise<ArtifactRow> {
  return found(await findArtifact(db, repository, id));
}

export function listArtifacts(
  db: Db,
  repository: string,
  { after = '', limit }: { after?: string; limit: number },
): Promise<ArtifactRow[]> {
  return db
    .selectFrom('artifacts')
    .selectAll()
    .where('repository', '=', repository)
    .where('id', '>', after)
    .orderBy('id')
    .limit(limit)
    .execute();
}

export function toArtifact(row: ArtifactRow): Artifact {
  return {
    id: row.id,
    repository: row.repository,
    status: 'available',
    createdAt: timestamp(row.createdAt),
    expiresAt: timestamp(row.createdAt + UPLOAD_LIFETIME_MS),
    descriptor: {
      name: row.name,
      size: String(row.size),
      sha256: row.sha256,
      labels: JSON.parse(row.labels),
      metadata: JSON.parse(row.metadata),
    },
  };
}
