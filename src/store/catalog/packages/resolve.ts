import { sql } from 'kysely';
import type { Expression, SqlBool } from 'kysely';
import type { PackageSelector, ResolvedPackage } from '../../../contracts/store/packages.js';
import { prepare, timestamp } from '../../database.js';
import type { Db } from '../../database.js';
import { found, invalidField } from '../../errors.js';
import { getArtifact } from '../artifacts.js';
import type { ArtifactRow } from '../artifacts.js';
import { stagesOf } from '../promotions/stages.js';
import { ANY_STAGE } from './choices.js';
import { findPackage, findVersionOwner, packageKeyOf } from './registry.js';
import type { PackageKey } from './schema.js';
import { parseVersion, spansOf } from './versions.js';
import type { Span } from './versions.js';

type Selector = PackageSelector & { group: string; prerelease: boolean };
type Scope = PackageKey & { repository: string; stage: string };

const selectHighest = prepare((db, span: Scope & Span) => {
  const { repository, groupKey, nameKey, stage, prerelease } = span;
  return db
    .selectFrom('packageChoices')
    .select(['artifactId', 'precedence'])
    .where((where) => where.and({ repository, groupKey, nameKey, stage, prerelease }))
    .where('precedence', '>=', span.from)
    .where('precedence', '<', span.to)
    .orderBy('precedence', 'desc')
    .limit(1);
});

async function highest(db: Db, scope: Scope, spans: Span[]): Promise<string | undefined> {
  let best: { artifactId: string; precedence: string } | undefined;
  for (const span of spans) {
    const top = await db.first(selectHighest, { ...scope, ...span });
    if (top && top.precedence > (best?.precedence ?? '')) best = top;
  }
  return best?.artifactId;
}

function within({ prerelease, from, to }: Span): Expression<SqlBool> {
  return sql`prerelease = ${prerelease} and precedence >= ${from} and precedence < ${to}`;
}

async function latestPromoted(db: Db, scope: Scope, spans: Span[]): Promise<string | undefined> {
  const latest = await db
    .selectFrom('packageChoices')
    .select('artifactId')
    .where((where) => where.and(scope))
    // `is true` hides the spans from the planner, which would sort all that they hold by time.
    .where((where) => sql<SqlBool>`(${where.or(spans.map(within))}) is true`)
    .orderBy('promotedAt', 'desc')
    .orderBy('sequence', 'desc')
    .limit(1)
    .executeTakeFirst();
  return latest?.artifactId;
}

function choose(db: Db, repository: string, selector: Selector): Promise<string | undefined> {
  const { version, range, stage = ANY_STAGE, order } = selector;
  if (order === 'promoted' && stage === ANY_STAGE) throw invalidField('stage', 'required');
  if (version !== undefined) {
    if (range !== undefined) throw invalidField('range', 'invalid');
    if (!parseVersion(version)) throw invalidField('version', 'format');
    return findVersionOwner(db, repository, { ...selector, version });
  }
  const spans = spansOf(range ?? '*', selector.prerelease);
  if (!spans) throw invalidField('range', 'format');
  const scope = { repository, ...packageKeyOf(selector), stage };
  return order === 'promoted' ? latestPromoted(db, scope, spans) : highest(db, scope, spans);
}

export async function resolvePackage(
  db: Db,
  repository: string,
  selector: Selector,
): Promise<{ artifact: ArtifactRow; resolved: ResolvedPackage }> {
  const artifactId = found(await choose(db, repository, selector));
  const artifact = await getArtifact(db, repository, artifactId);
  const { group, name, version } = found(await findPackage(db, { repository, artifactId }));
  const stages = await stagesOf(db, { repository, artifactId });
  const staged = selector.stage && found(stages.find(({ stage }) => stage === selector.stage));
  const resolved = {
    group,
    name,
    version,
    artifactId,
    sha256: artifact.sha256,
    size: String(artifact.size),
    publishedAt: timestamp(artifact.publishedAt),
    stagedAt: staged ? staged.promotedAt : null,
    stages: stages.map(({ stage }) => stage),
  };
  return { artifact, resolved };
}
