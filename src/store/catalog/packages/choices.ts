import { sql } from 'kysely';
import { prepare } from '../../database.js';
import type { Tx } from '../../database.js';
import type { ArtifactKey } from '../artifacts.js';

/** The stage under which every version can be chosen. */
export const ANY_STAGE = '';

type Choice = ArtifactKey & { stage: string };

const COPIED = [
  'repository',
  'artifactId',
  'groupKey',
  'nameKey',
  'prerelease',
  'precedence',
] as const;

const insertChoice = prepare((db, choice: Choice & { promotedAt: number }) =>
  db
    .insertInto('packageChoices')
    .columns([...COPIED, 'stage', 'promotedAt'])
    .expression(
      db
        .selectFrom('packages')
        .select(COPIED)
        .select([sql.val(choice.stage).as('stage'), sql.val(choice.promotedAt).as('promotedAt')])
        .where('repository', '=', choice.repository)
        .where('artifactId', '=', choice.artifactId),
    ),
);

const deleteChoice = prepare((db, { repository, artifactId, stage }: Choice) =>
  db.deleteFrom('packageChoices').where((where) => where.and({ repository, artifactId, stage })),
);

/** Lets resolution choose the artifact under a stage. Does nothing unless it is a package. */
export function addChoice(tx: Tx, choice: Choice & { promotedAt: number }): void {
  tx.defer(insertChoice, choice);
}

export function removeChoice(tx: Tx, choice: Choice): void {
  tx.defer(deleteChoice, choice);
}
