import { Argument } from 'commander';
import type { Command } from 'commander';
import { ACTIONS_OF_GRANT } from '../../../contracts/store/access.js';
import type { GrantLevel } from '../../../contracts/store/access.js';
import type { Group, User } from '../../../sdk/index.js';
import { collect, findByName, pagedCommand, readPages, run, wholeUnlessPaged } from '../command.js';
import type { PageOptions } from '../command.js';
import { readNewPassword } from '../input.js';
import type { Session } from '../session.js';
import { PASSWORD_FILE_OPTION } from './sign-in.js';

export function findUser({ client }: Session, name: string): Promise<User> {
  return findByName(client.administration.users.list(), 'user', name);
}

export function findGroup({ client }: Session, name: string): Promise<Group> {
  return findByName(client.administration.groups.list(), 'group', name);
}

function listUsers({ client }: Session, paging: PageOptions): Promise<object> {
  return readPages(wholeUnlessPaged(paging), client.administration.users.list);
}

async function createUser(
  { client }: Session,
  name: string,
  { admin, passwordFile }: { admin?: boolean; passwordFile?: string },
): Promise<User> {
  const password = await readNewPassword(passwordFile);
  return client.administration.users.create({ name, password, administrator: admin });
}

async function setEnabled(session: Session, name: string, enabled: boolean): Promise<User> {
  const { id } = await findUser(session, name);
  return session.client.administration.users.update(id, { enabled });
}

async function resetPassword(
  session: Session,
  name: string,
  { passwordFile }: { passwordFile?: string },
): Promise<User> {
  const { id } = await findUser(session, name);
  const password = await readNewPassword(passwordFile);
  return session.client.administration.users.update(id, { password });
}

function addUserCommands(program: Command): void {
  const users = program.command('users').description('Manage the people who can sign in.');
  pagedCommand(users, 'list', 'List users.').action(run(listUsers));
  users
    .command('create <name>')
    .description('Create a user. Rights come from groups.')
    .option('--admin', 'make them an administrator')
    .option(...PASSWORD_FILE_OPTION)
    .action(run(createUser));
  users
    .command('disable <user>')
    .description("End a user's sign-ins, and suspend their tokens.")
    .action(run((session, name: string) => setEnabled(session, name, false)));
  users
    .command('enable <user>')
    .description('Let a user sign in again.')
    .action(run((session, name: string) => setEnabled(session, name, true)));
  users
    .command('password <user>')
    .description("Set a user's password, which ends their sign-ins and tokens.")
    .option(...PASSWORD_FILE_OPTION)
    .action(run(resetPassword));
}

async function listGroups({ client }: Session, paging: PageOptions): Promise<object> {
  const { groups, users } = client.administration;
  const page = await readPages(wholeUnlessPaged(paging), groups.list);
  const names = new Map((await collect(users.list())).map(({ id, name }) => [id, name]));
  const items = page.items.map((group) => ({
    ...group,
    memberNames: group.members.map((id) => names.get(id)),
  }));
  return { ...page, items };
}

async function setMember(
  session: Session,
  group: string,
  user: string,
  member: boolean,
): Promise<object> {
  const { addMember, removeMember } = session.client.administration.groups;
  const [{ id }, { id: userId }] = await Promise.all([
    findGroup(session, group),
    findUser(session, user),
  ]);
  await (member ? addMember : removeMember)(id, userId);
  return { group, user, member };
}

async function grant(
  session: Session,
  group: string,
  repository: string,
  access: GrantLevel,
): Promise<object> {
  const { id } = await findGroup(session, group);
  await session.client.administration.groups.setGrant(id, repository, { access });
  return { group, repository, access };
}

async function revoke(session: Session, group: string, repository: string): Promise<object> {
  const { id } = await findGroup(session, group);
  await session.client.administration.groups.removeGrant(id, repository);
  return { group, repository, access: null };
}

function addGroupCommands(program: Command): void {
  const groups = program.command('groups').description('Manage groups, members and grants.');
  pagedCommand(groups, 'list', 'List groups.').action(
    run(listGroups, ['name', 'memberNames', 'grants']),
  );
  groups
    .command('create <name>')
    .description('Create a group.')
    .action(run(({ client }, name: string) => client.administration.groups.create({ name })));
  groups
    .command('add <group> <user>')
    .description('Add a user to a group.')
    .action(run((session, group: string, user: string) => setMember(session, group, user, true)));
  groups
    .command('remove <group> <user>')
    .description('Take a user out of a group.')
    .action(run((session, group: string, user: string) => setMember(session, group, user, false)));
  groups
    .command('grant <group> <repository>')
    .description('Let a group read, write or manage a repository.')
    .addArgument(new Argument('<access>').choices(Object.keys(ACTIONS_OF_GRANT)))
    .action(run(grant));
  groups.command('revoke <group> <repository>').description('End a grant.').action(run(revoke));
}

export function addPeopleCommands(program: Command): void {
  addUserCommands(program);
  addGroupCommands(program);
}
