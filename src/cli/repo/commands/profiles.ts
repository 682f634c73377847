import { resolve } from 'node:path';
import type { Command } from 'commander';
import { parseBaseUrl } from '../../../sdk/request.js';
import { run } from '../command.js';
import type { Profile } from '../profiles.js';
import { DEFAULT_REPOSITORY } from '../session.js';
import type { Session } from '../session.js';

function describe({ profiles }: Session, profile: Profile): object {
  const { name, server, repository = DEFAULT_REPOSITORY, tokenFile = null, signIn } = profile;
  const current = name === profiles.current;
  return { name, current, server, repository, tokenFile, signedIn: signIn !== undefined };
}

async function add(
  session: Session,
  name: string,
  { server, tokenFile }: { server: string; tokenFile?: string },
): Promise<object> {
  const { profiles, options } = session;
  const profile = {
    name,
    server: parseBaseUrl(server),
    repository: options.repository,
    tokenFile: tokenFile && resolve(tokenFile),
  };
  profiles.put(profile);
  profiles.current ??= name;
  await profiles.save();
  return describe(session, profile);
}

function list(session: Session): object {
  return { items: session.profiles.all.map((profile) => describe(session, profile)), next: null };
}

async function use(session: Session, name: string): Promise<object> {
  const profile = session.profiles.get(name);
  session.profiles.current = name;
  await session.profiles.save();
  return describe(session, profile);
}

async function remove({ profiles }: Session, name: string): Promise<object> {
  profiles.remove(name);
  await profiles.save();
  return { name, removed: true };
}

export function addProfileCommands(program: Command): void {
  const profile = program.command('profile').description('Keep the addresses and keys of stores.');
  profile
    .command('add <name>')
    .description('Add or replace a profile, with --repository as its default repository.')
    .requiredOption('--server <url>', 'the address of the store')
    .option('--token-file <file>', 'the file that holds its key')
    .action(run(add));
  profile.command('list').description('List the profiles.').action(run(list));
  profile.command('use <name>').description('Make a profile the current one.').action(run(use));
  profile.command('remove <name>').description('Forget a profile.').action(run(remove));
}
