import type { Command } from 'commander';
import { commaList, pagedCommand, readPages, run } from '../command.js';
import type { PageOptions } from '../command.js';
import type { Session } from '../session.js';

const EVENT_COLUMNS = ['occurredAt', 'artifactId', 'action', 'stage', 'peerRepository', 'comment'];
const COMMENT_OPTION = ['--comment <text>', 'a note for the journal'] as const;

function promote(
  { repository }: Session,
  id: string,
  { to, move, stage, comment }: { to: string; move?: boolean; stage?: string[]; comment?: string },
): Promise<object> {
  const mode = move ? 'move' : 'copy';
  return repository.promotions.promote(id, { target: to, mode, stages: stage, comment });
}

function listStages({ repository }: Session, id: string, paging: PageOptions): Promise<object> {
  return readPages(paging, (query) => repository.stages.list(id, query));
}

function addStage(
  { repository }: Session,
  id: string,
  stage: string,
  { comment }: { comment?: string },
): Promise<object> {
  return repository.stages.add(id, stage, { comment });
}

async function removeStage({ repository }: Session, id: string, stage: string): Promise<object> {
  await repository.stages.remove(id, stage);
  return { artifactId: id, stage, removed: true };
}

function listStaged(
  { repository }: Session,
  { stage, ...paging }: PageOptions & { stage?: string },
): Promise<object> {
  return readPages(paging, (query) => repository.stages.artifacts({ ...query, stage }));
}

function history({ repository }: Session, id: string, paging: PageOptions): Promise<object> {
  return readPages(paging, (query) => repository.promotions.history(id, query));
}

function journal({ repository }: Session, paging: PageOptions): Promise<object> {
  return readPages(paging, repository.promotions.journal);
}

export function addPromotionCommands(program: Command): void {
  program
    .command('promote <id>')
    .description('Copy or move an artifact to another repository, without a transfer.')
    .requiredOption('--to <repository>', 'the target')
    .option('--move', 'delete it from this repository')
    .option('--stage <a,b>', 'stages to give it there', commaList)
    .option(...COMMENT_OPTION)
    .action(run(promote));

  const stages = program.command('stages').description('Mark artifacts with stages.');
  pagedCommand(stages, 'list <id>', "List an artifact's stages.").action(run(listStages));
  stages
    .command('add <id> <stage>')
    .description('Give an artifact a stage.')
    .option(...COMMENT_OPTION)
    .action(run(addStage));
  stages.command('remove <id> <stage>').description('Take a stage away.').action(run(removeStage));
  pagedCommand(stages, 'artifacts', 'List the artifacts that have stages.')
    .option('--stage <stage>', 'only this stage')
    .action(run(listStaged));

  const events = program.command('promotions').description('List stage changes and promotions.');
  pagedCommand(events, 'history <id>', 'Those of one artifact.').action(
    run(history, EVENT_COLUMNS),
  );
  pagedCommand(events, 'journal', 'Those of the repository.').action(run(journal, EVENT_COLUMNS));
}
