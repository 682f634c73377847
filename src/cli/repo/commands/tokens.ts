import type { Command } from 'commander';
import { pagedCommand, readPages, run, wholeUnlessPaged } from '../command.js';
import type { PageOptions } from '../command.js';
import { credentialCommand, deliverSecret, expiryOf } from '../credentials.js';
import type { CredentialFlags } from '../credentials.js';
import type { Session } from '../session.js';
import { findUser } from './people.js';

const USER_OPTION = ['--user <user>', "as an administrator: this user's, not your own"] as const;

async function list(session: Session, flags: PageOptions & { user?: string }): Promise<object> {
  const { identity, administration } = session.client;
  const paging = wholeUnlessPaged(flags);
  if (flags.user === undefined) return readPages(paging, identity.tokens);
  const { id } = await findUser(session, flags.user);
  return readPages(paging, (query) => administration.users.tokens(id, query));
}

function create(
  { client }: Session,
  name: string,
  flags: CredentialFlags & { readOnly?: boolean },
): Promise<object> {
  const scope = flags.readOnly ? 'read' : 'read-write';
  return deliverSecret(flags.out, 'token', () =>
    client.identity.createToken({ name, scope, expiresAt: expiryOf(flags) }),
  );
}

async function revoke(session: Session, id: string, { user }: { user?: string }): Promise<object> {
  const { identity, administration } = session.client;
  if (user === undefined) await identity.revokeToken(id);
  else await administration.users.revokeToken((await findUser(session, user)).id, id);
  return { id, revoked: true };
}

export function addTokenCommands(program: Command): void {
  const tokens = program.command('tokens').description('Manage personal tokens, while signed in.');
  pagedCommand(tokens, 'list', 'List tokens.')
    .option(...USER_OPTION)
    .action(run(list, ['id', 'name', 'scope', 'expiresAt', 'lastUsedAt', 'revoked']));
  credentialCommand(tokens, 'create <name>', 'Create a token. Its secret is shown once.')
    .option('--read-only', 'let it change nothing')
    .action(run(create));
  tokens
    .command('revoke <id>')
    .description('Revoke a token.')
    .option(...USER_OPTION)
    .action(run(revoke));
}
