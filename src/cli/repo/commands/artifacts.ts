import type { Command } from 'commander';
import type { Annotations, Attachment } from '../../../sdk/index.js';
import { historyQuery, pagedCommand, readPages, revisionNumber, run } from '../command.js';
import type { PageOptions } from '../command.js';
import { CommandError } from '../failures.js';
import { readJson } from '../input.js';
import type { Session } from '../session.js';

interface SearchFlags extends PageOptions {
  query?: string;
  label?: string;
  collection?: string;
  metadataKey?: string;
  metadataValue?: string;
}

interface ReplaceFlags {
  revision: number;
  file: string;
}

function list({ repository }: Session, paging: PageOptions): Promise<object> {
  return readPages(paging, repository.artifacts.list);
}

function search({ repository }: Session, flags: SearchFlags): Promise<object> {
  const { query: q, label, collection, metadataKey, metadataValue } = flags;
  if ((metadataKey === undefined) !== (metadataValue === undefined)) {
    throw new CommandError('usage', '--metadata-key and --metadata-value go together.');
  }
  const filter = { q, label, collection, metadataKey, metadataValue };
  return readPages(flags, (query) => repository.artifacts.search({ ...query, ...filter }));
}

async function remove({ repository: { artifacts } }: Session, id: string): Promise<object> {
  const { annotationRevision } = await artifacts.inspectDeletion(id);
  const deletion = await artifacts.delete(id, { expectedAnnotationRevision: annotationRevision });
  const { outcome, blockers } = deletion;
  if (outcome === 'deleted' || outcome === 'already_deleted') return deletion;
  const cause = outcome === 'protected' ? `held by ${blockers.join(', ')}` : outcome;
  throw new CommandError('conflict', `The artifact was not deleted: ${cause}.`);
}

// Both take back what their `get` prints.
async function setAnnotations(session: Session, id: string, flags: ReplaceFlags): Promise<object> {
  const file = await readJson<Partial<Annotations>>(flags.file);
  if (Array.isArray(file)) throw new CommandError('usage', `${flags.file} must hold an object.`);
  const value = { ...file, revision: undefined };
  return session.repository.annotations.set(id, { expectedRevision: flags.revision, value });
}

async function setAttachments(session: Session, id: string, flags: ReplaceFlags): Promise<object> {
  const file = await readJson<Attachment[] | { items: Attachment[] }>(flags.file);
  const items = Array.isArray(file) ? file : file.items;
  return session.repository.attachments.set(id, { expectedRevision: flags.revision, items });
}

function attachmentHistory(session: Session, id: string, paging: PageOptions): Promise<object> {
  const { attachments } = session.repository;
  return readPages(paging, (query) => attachments.history(id, historyQuery(query)));
}

function replaceCommand(parent: Command, content: string): Command {
  return parent
    .command('set <id>')
    .description('Replace them, unless they have changed meanwhile.')
    .requiredOption('--revision <number>', 'the revision that "get" showed', revisionNumber)
    .requiredOption('--file <json>', `a JSON file with ${content}`);
}

function addNoteCommands(program: Command): void {
  const annotations = program
    .command('annotations')
    .description("Read or replace an artifact's labels, metadata and collections.");
  annotations
    .command('get <id>')
    .description('Show them and their revision.')
    .action(run(({ repository }, id: string) => repository.annotations.get(id)));
  replaceCommand(annotations, '"labels", "metadata" and "collections"').action(run(setAnnotations));

  const attachments = program
    .command('attachments')
    .description('Read or replace the artifacts attached to a build.');
  attachments
    .command('get <id>')
    .description('Show them and their revision.')
    .action(run(({ repository }, id: string) => repository.attachments.get(id)));
  replaceCommand(attachments, 'a list of {name, kind, artifactId, description}').action(
    run(setAttachments),
  );
  pagedCommand(attachments, 'history <id>', 'List their revisions.').action(
    run(attachmentHistory, ['revision', 'createdAt', 'actor', 'items']),
  );
}

export function addArtifactCommands(program: Command): void {
  pagedCommand(program, 'list', 'List artifacts.').action(
    run(list, ['id', 'descriptor.name', 'descriptor.size', 'createdAt']),
  );
  pagedCommand(program, 'search', 'Find artifacts.')
    .option('--query <text>', 'part of the name or of a metadata value')
    .option('--label <label>', 'a label that it has')
    .option('--collection <name>', 'a collection that it is in')
    .option('--metadata-key <key>', 'a metadata entry, with --metadata-value')
    .option('--metadata-value <value>', 'the exact value of that entry')
    .action(run(search, ['id', 'name', 'size', 'labels', 'stages']));
  program
    .command('inspect <id>')
    .description('Show an artifact.')
    .action(run(({ repository }, id: string) => repository.artifacts.get(id)));
  program
    .command('delete <id>')
    .description('Delete an artifact for good, unless something holds it.')
    .action(run(remove));
  addNoteCommands(program);
}
