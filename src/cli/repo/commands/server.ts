import type { Command } from 'commander';
import { pagedCommand, readPages, run } from '../command.js';
import type { PageOptions } from '../command.js';
import type { Session } from '../session.js';
import { findGroup } from './people.js';

async function doctor({ client, server, profile, repositoryName }: Session): Promise<object> {
  const principal = await client.identity.me();
  const [capabilities, { bindings }, { writable }] = await Promise.all([
    client.capabilities(),
    client.identity.permissions(),
    client.readiness(),
  ]);
  const here = bindings.filter(({ resource }) => resource.id === repositoryName);
  return {
    server,
    profile: profile?.name ?? null,
    writable,
    principal,
    repository: repositoryName,
    permissions: here.flatMap(({ actions }) => actions),
    capabilities,
  };
}

async function createRepository(
  session: Session,
  id: string,
  { group }: { group?: string },
): Promise<object> {
  const groupId = group === undefined ? undefined : (await findGroup(session, group)).id;
  return session.client.administration.createRepository({ id, groupId });
}

function listRepositories({ client }: Session, paging: PageOptions): Promise<object> {
  return readPages(paging, client.repositories);
}

function listOperations({ repository }: Session, paging: PageOptions): Promise<object> {
  return readPages(paging, repository.operations);
}

export function addServerCommands(program: Command): void {
  program
    .command('doctor')
    .description('Check the address and the key, and show what they allow.')
    .action(run(doctor));

  const repositories = program
    .command('repositories')
    .description('List repositories, or create one.');
  const list = pagedCommand(repositories, 'list', 'List them (the default).', { isDefault: true });
  list.action(run(listRepositories, ['id', 'permissions']));
  repositories
    .command('create <name>')
    .description('Create a repository.')
    .option('--group <group>', 'the group that may manage it')
    .action(run(createRepository));

  pagedCommand(program, 'operations', 'List the API operations that the key may call.').action(
    run(listOperations, ['operationId', 'method', 'path']),
  );
}
