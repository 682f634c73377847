import type { Command } from 'commander';
import { ArkvoryHttpError } from '../../../sdk/index.js';
import { parseBaseUrl } from '../../../sdk/request.js';
import { run } from '../command.js';
import { connect } from '../connect.js';
import { CommandError } from '../failures.js';
import { ask, readNewPassword, readPassword } from '../input.js';
import { notify } from '../output.js';
import type { Profile } from '../profiles.js';
import type { Session } from '../session.js';

const OVERRIDING_VARIABLES = ['ARKVORY_BASE_URL', 'ARKVORY_TOKEN', 'ARKVORY_TOKEN_FILE'];

export const PASSWORD_FILE_OPTION = [
  '--password-file <file>',
  'read the password from this file, or from standard input for "-", and do not ask',
] as const;

/** A profile never changes its server here, because its key file would go along. */
function profileFor({ profile, profiles, options }: Session, server: string): Profile {
  if (options.profile === undefined) {
    const known = [profile, ...profiles.all].find((other) => other?.server === server);
    return known ?? { name: server.replace(/^https?:\/\//, ''), server };
  }
  if (!profile) return { name: options.profile, server };
  if (profile.server === server) return profile;
  throw new CommandError('usage', `The profile ${profile.name} is for ${profile.server}.`);
}

async function login(
  session: Session,
  user: string | undefined,
  flags: { server?: string; passwordFile?: string },
): Promise<object> {
  const { profiles, options, env } = session;
  const server = flags.server === undefined ? session.server : parseBaseUrl(flags.server);
  const profile = profileFor(session, server);
  const { identity } = connect(server, () => undefined, options);
  // Nobody should type a password for an address that is not a store's.
  await identity.options();
  const name = user ?? (await ask(`User at ${server}:`, 'give the user as an argument'));
  const password = await readPassword(flags.passwordFile, `Password of ${name}:`);
  const { token, expiresAt, account } = await identity.login(name.trim(), password);

  profiles.put({ ...profile, repository: options.repository ?? profile.repository, signIn: token });
  profiles.current = profile.name;
  await profiles.save();
  const overriding = OVERRIDING_VARIABLES.find((variable) => env[variable]);
  if (overriding) notify(`Unset ${overriding} for commands to use this sign-in.`);
  return { profile: profile.name, server, user: account.name, expiresAt };
}

async function logout({ profile, profiles, options }: Session): Promise<object> {
  if (!profile?.signIn) throw new CommandError('credential_missing', 'You are not signed in.');
  // First, so that the token leaves this machine even if the store is away.
  profiles.put({ ...profile, signIn: undefined });
  await profiles.save();
  const { identity } = connect(profile.server, () => profile.signIn, options);
  await identity.logout().catch((error: unknown) => {
    const hasEnded = error instanceof ArkvoryHttpError && error.status === 401;
    if (!hasEnded) throw error;
  });
  return { profile: profile.name, signedIn: false };
}

async function changePassword(
  { client }: Session,
  flags: { passwordFile?: string; newPasswordFile?: string },
): Promise<object> {
  const currentPassword = await readPassword(flags.passwordFile, 'Current password:');
  const newPassword = await readNewPassword(flags.newPasswordFile);
  await client.identity.changePassword({ currentPassword, newPassword });
  return { changed: true, signedIn: false };
}

export function addSignInCommands(program: Command): void {
  program
    .command('login [user]')
    .description('Sign in for 12 hours, and make that store the current profile.')
    .option('--server <url>', "the address of the store, if not the profile's")
    .option(...PASSWORD_FILE_OPTION)
    .action(run(login));
  program.command('logout').description('End the sign-in.').action(run(logout));
  program
    .command('whoami')
    .description('Show whose key is in use.')
    .action(run(({ client }) => client.identity.me()));
  program
    .command('password')
    .description('Change your password, which ends all your sign-ins and tokens.')
    .option(...PASSWORD_FILE_OPTION)
    .option('--new-password-file <file>', 'the same for the new password')
    .action(run(changePassword));
}
