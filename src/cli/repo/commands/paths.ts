import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import type { Command } from 'commander';
import { requireValidPath } from '../../../sdk/repository/assets.js';
import { inParallel } from '../../../sdk/transfer/parallel.js';
import {
  collect,
  historyQuery,
  pagedCommand,
  readPages,
  revisionNumber,
  run,
  wholeUnlessPaged,
} from '../command.js';
import type { PageOptions } from '../command.js';
import { downloadFile } from '../download.js';
import { CommandError } from '../failures.js';
import { downloadFolder, folderPrefix, uploadFolder } from '../folder.js';
import type { Session } from '../session.js';
import { uploadFile } from '../upload.js';
import type { UploadFlags } from '../upload.js';
import { OVERWRITE_OPTION, PARALLEL_OPTION, uploadCommand } from './transfers.js';

const DELETIONS_AT_A_TIME = 8;

async function put(
  session: Session,
  file: string,
  place: string,
  flags: UploadFlags,
): Promise<object> {
  if ((await stat(file)).isDirectory()) {
    if (flags.state) throw new CommandError('usage', '--state is for one file, not a folder.');
    return uploadFolder(session, file, folderPrefix(place), flags);
  }
  const path = place.endsWith('/') ? folderPrefix(place) + basename(file) : place;
  requireValidPath(path);
  return uploadFile(session, file, { ...flags, target: { path } }, (source, options) =>
    session.repository.assets.put(path, source, options),
  );
}

function get(
  session: Session,
  path: string,
  out: string,
  flags: { recursive?: boolean; overwrite?: boolean; parallel?: number },
): Promise<object> {
  if (flags.recursive || path.endsWith('/')) {
    return downloadFolder(session, folderPrefix(path), out, flags);
  }
  return downloadFile(session, {
    target: { path },
    out,
    overwrite: flags.overwrite,
    start: (options) => session.repository.assets.download(path, options),
  });
}

function list(
  { repository }: Session,
  prefix: string | undefined,
  paging: PageOptions,
): Promise<object> {
  return readPages(wholeUnlessPaged(paging), (query) =>
    repository.assets.page({ ...query, prefix: prefix?.replace(/^\//, '') }),
  );
}

function history({ repository }: Session, path: string, paging: PageOptions): Promise<object> {
  return readPages(paging, (query) => repository.assets.history({ ...historyQuery(query), path }));
}

async function restore({ repository }: Session, path: string, revision: number): Promise<object> {
  const expectedRevision = (await repository.assets.get(path)).revision;
  return repository.assets.restore({ path, sourceRevision: revision, expectedRevision });
}

async function remove(
  { repository: { assets } }: Session,
  place: string,
  { recursive }: { recursive?: boolean },
): Promise<object> {
  const prefix = folderPrefix(place);
  // An unset variable in a script would otherwise name every path.
  if (prefix === '') throw new CommandError('usage', 'Name a path, not the whole repository.');
  const doomed = recursive ? await collect(assets.list(prefix)) : [await assets.get(place)];
  if (doomed.length === 0) throw new CommandError('not_found', `No path starts with "${prefix}".`);
  await inParallel(doomed, DELETIONS_AT_A_TIME, ({ path, revision }) =>
    assets.delete({ path, expectedRevision: revision }),
  );
  return { deleted: doomed.length };
}

export function addPathCommands(program: Command): void {
  uploadCommand(
    program,
    'put <file> <path>',
    'Store a file or a whole folder at a path, skipping what is there. A rerun resumes.',
  ).action(run(put));
  program
    .command('get <path> <out>')
    .description('Download the file at a path, or all under PATH/ into a folder. A rerun resumes.')
    .option('-r, --recursive', 'take the path as a folder, even without a final slash')
    .option(...OVERWRITE_OPTION)
    .option(...PARALLEL_OPTION)
    .action(run(get));
  pagedCommand(program, 'ls [prefix]', 'List the paths that start with a prefix.').action(
    run(list),
  );
  pagedCommand(program, 'history <path>', 'List the revisions of a path.').action(
    run(history, ['revision', 'artifactId', 'createdAt', 'actor']),
  );
  program
    .command('restore')
    .description('Bring back an earlier revision of a path.')
    .argument('<path>')
    .argument('<revision>', 'as "history" lists it', revisionNumber)
    .action(run(restore));
  program
    .command('rm <path>')
    .description('Delete a path and its history. Its artifacts stay.')
    .option('-r, --recursive', 'delete every path in this folder')
    .action(run(remove));
}
