import { basename } from 'node:path';
import type { Command } from 'commander';
import { collect, commaList, integer, run } from '../command.js';
import { downloadFile } from '../download.js';
import type { Session } from '../session.js';
import { uploadFile } from '../upload.js';
import type { UploadFlags } from '../upload.js';

export const PARALLEL_OPTION = [
  '--parallel <count>',
  'how many parts of a file (default: 4) or files of a folder (default: 8) move at a time',
  integer(1, 32),
] as const;

export const OVERWRITE_OPTION = ['--overwrite', 'replace a file that exists'] as const;

export function uploadCommand(parent: Command, signature: string, description: string): Command {
  return parent
    .command(signature)
    .description(description)
    .option('--label <a,b>', 'labels; may be repeated', commaList)
    .option('--file <json>', 'a JSON file with "labels" and "metadata"')
    .option('--state <file>', 'where to note the progress (default: FILE.arkvory-upload.json)')
    .option(...PARALLEL_OPTION);
}

function upload(session: Session, file: string, flags: UploadFlags): Promise<object> {
  const name = basename(file);
  return uploadFile(session, file, { ...flags, target: { name } }, (source, options) =>
    session.repository.uploads.send(name, source, options),
  );
}

function download(
  session: Session,
  id: string,
  out: string,
  { overwrite }: { overwrite?: boolean },
): Promise<object> {
  return downloadFile(session, {
    target: { id },
    out,
    overwrite,
    start: (options) => session.repository.artifacts.download(id, options),
  });
}

async function link(session: Session, id: string, { ttl }: { ttl?: number }): Promise<object> {
  const created = await session.repository.artifacts.createLink(id, { ttlSeconds: ttl });
  // The address that the client knows may have a base path that the store does not.
  const path = created.url.slice(created.url.indexOf('/api/v1/'));
  return { ...created, url: session.server + path };
}

async function status({ repository: { uploads } }: Session, id: string): Promise<object> {
  const found = await uploads.get(id);
  if (found.status !== 'pending') return found;
  const parts = await collect(uploads.parts(id));
  const storedBytes = parts.reduce((sum, { size }) => sum + Number(size), 0);
  return { ...found, storedParts: parts.length, storedBytes: String(storedBytes) };
}

export function addTransferCommands(program: Command): void {
  uploadCommand(program, 'upload <file>', 'Upload a file as an artifact. A rerun resumes.').action(
    run(upload),
  );
  program
    .command('download <id> <out>')
    .description('Download an artifact. A rerun resumes.')
    .option(...OVERWRITE_OPTION)
    .action(run(download));
  program
    .command('link <id>')
    .description('Create a link that downloads an artifact without a key.')
    .option('--ttl <seconds>', 'how long it works (default: 3600)', integer(60, 86_400))
    .action(run(link));

  const uploads = program.command('uploads').description('Look at or cancel an upload.');
  uploads.command('status <id>').description('Show how far an upload is.').action(run(status));
  uploads
    .command('cancel <id>')
    .description('Cancel an unfinished upload.')
    .action(run(({ repository }, id: string) => repository.uploads.cancel(id)));
}
