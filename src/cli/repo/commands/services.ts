import { randomUUID } from 'node:crypto';
import { InvalidArgumentError } from 'commander';
import type { Command } from 'commander';
import { ACTIONS_OF_GRANT } from '../../../contracts/store/access.js';
import type { GrantLevel, RepositoryAction } from '../../../contracts/store/access.js';
import type { Binding, ServiceAccount, ServiceKey } from '../../../sdk/index.js';
import {
  commaList,
  findByName,
  pagedCommand,
  readPages,
  run,
  wholeUnlessPaged,
} from '../command.js';
import type { PageOptions } from '../command.js';
import { connect } from '../connect.js';
import { credentialCommand, deliverSecret, expiryOf } from '../credentials.js';
import type { CredentialFlags } from '../credentials.js';
import { CommandError } from '../failures.js';
import type { Session } from '../session.js';

interface KeyFlags extends CredentialFlags {
  allow?: Binding[];
  pending?: boolean;
}

function actionsOf(word: string): readonly RepositoryAction[] {
  if (Object.hasOwn(ACTIONS_OF_GRANT, word)) return ACTIONS_OF_GRANT[word as GrantLevel];
  const action = ACTIONS_OF_GRANT.manage.find((known) => known === word);
  if (action) return [action];
  const words = [...Object.keys(ACTIONS_OF_GRANT), ...ACTIONS_OF_GRANT.manage];
  throw new InvalidArgumentError(`"${word}" is not one of ${words.join(', ')}.`);
}

function parseBinding(text: string, earlier: Binding[] = []): Binding[] {
  const [, id, words] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (!id || !words) throw new InvalidArgumentError('Write it like releases=write.');
  const actions = [...new Set(commaList(words).flatMap(actionsOf))];
  return [...earlier, { resource: { kind: 'repository', id }, actions }];
}

const ALLOW_OPTION = [
  '--allow <repository=actions>',
  'read, write, manage, or actions such as content.read,asset.read; may be repeated',
  parseBinding,
] as const;

const PENDING_OPTION = [
  '--pending',
  'leave "keys activate" to its holder, within 15 minutes',
] as const;

function findAccount({ client }: Session, name: string): Promise<ServiceAccount> {
  return findByName(client.administration.services.list(), 'service account', name);
}

function listAccounts({ client }: Session, paging: PageOptions): Promise<object> {
  return readPages(wholeUnlessPaged(paging), client.administration.services.list);
}

function createAccount(
  { client }: Session,
  name: string,
  { allow }: { allow: Binding[] },
): Promise<ServiceAccount> {
  return client.administration.services.create({ name, bindings: allow });
}

async function setPolicy(
  session: Session,
  name: string,
  { allow }: { allow: Binding[] },
): Promise<ServiceAccount> {
  const { id, revision: expectedRevision } = await findAccount(session, name);
  return session.client.administration.services.setPolicy(id, {
    expectedRevision,
    bindings: allow,
  });
}

async function setEnabled(session: Session, name: string, enabled: boolean): Promise<object> {
  const { id, revision: expectedRevision } = await findAccount(session, name);
  return session.client.administration.services.update(id, { expectedRevision, enabled });
}

function addAccountCommands(program: Command): void {
  const accounts = program
    .command('service-accounts')
    .description('Manage the accounts that programs use.');
  pagedCommand(accounts, 'list', 'List service accounts.').action(
    run(listAccounts, ['id', 'name', 'enabled', 'createdAt']),
  );
  accounts
    .command('show <account>')
    .description('Show one and its policy.')
    .action(run(findAccount));
  accounts
    .command('create <name>')
    .description('Create an account. Its keys may do at most what --allow says.')
    .requiredOption(...ALLOW_OPTION)
    .action(run(createAccount));
  accounts
    .command('policy <account>')
    .description('Replace what its keys may do at most.')
    .requiredOption(...ALLOW_OPTION)
    .action(run(setPolicy));
  accounts
    .command('disable <account>')
    .description('Suspend all its keys.')
    .action(run((session, name: string) => setEnabled(session, name, false)));
  accounts
    .command('enable <account>')
    .description('Let its keys work again.')
    .action(run((session, name: string) => setEnabled(session, name, true)));
}

async function listKeys(session: Session, account: string, paging: PageOptions): Promise<object> {
  const { id } = await findAccount(session, account);
  const { credentials } = session.client.administration;
  return readPages(wholeUnlessPaged(paging), (query) => credentials.list(id, query));
}

function deliverKey(
  session: Session,
  flags: KeyFlags,
  issue: (idempotencyKey: string) => Promise<{ key: ServiceKey; secret?: string }>,
): Promise<object> {
  const { credentials } = session.client.administration;
  return deliverSecret(flags.out, 'secret', async () => {
    const { key, secret } = await issue(randomUUID());
    if (secret === undefined) {
      await credentials.revoke(key.id);
      const message = 'The answer with the secret was lost, so that key is revoked. Try again.';
      throw new CommandError('network', message);
    }
    if (flags.pending) return { key, secret };
    await connect(session.server, () => secret, session.options).identity.activateKey();
    return { key: { ...key, state: 'active' }, secret };
  });
}

async function createKey(
  session: Session,
  account: string,
  name: string,
  flags: KeyFlags,
): Promise<object> {
  const { id, bindings } = await findAccount(session, account);
  const body = { name, bindings: flags.allow ?? bindings, expiresAt: expiryOf(flags) };
  const { credentials } = session.client.administration;
  return deliverKey(session, flags, (once) => credentials.issue(id, body, once));
}

async function rotateKey(session: Session, id: string, flags: KeyFlags): Promise<object> {
  const { credentials } = session.client.administration;
  const { name, bindings } = await credentials.get(id);
  const body = { name, bindings: flags.allow ?? bindings, expiresAt: expiryOf(flags) };
  return deliverKey(session, flags, (once) => credentials.rotate(id, body, once));
}

async function activateKey({ client }: Session): Promise<object> {
  await client.identity.activateKey();
  return { state: 'active' };
}

async function revokeKey({ client }: Session, id: string): Promise<object> {
  await client.administration.credentials.revoke(id);
  return { id, state: 'revoked' };
}

function addKeyCommands(program: Command): void {
  const keys = program.command('keys').description('Manage the keys of service accounts.');
  pagedCommand(keys, 'list <account>', "List an account's keys.").action(
    run(listKeys, ['id', 'name', 'state', 'expiresAt']),
  );
  credentialCommand(keys, 'create <account> <name>', "Issue a key with the account's rights.")
    .option(...ALLOW_OPTION)
    .option(...PENDING_OPTION)
    .action(run(createKey));
  credentialCommand(keys, 'rotate <id>', 'Issue a successor. The old key ends within 24 hours.')
    .option(...ALLOW_OPTION)
    .option(...PENDING_OPTION)
    .action(run(rotateKey));
  keys.command('activate').description('Activate the key that is in use.').action(run(activateKey));
  keys.command('revoke <id>').description('Revoke a key at once.').action(run(revokeKey));
}

export function addServiceCommands(program: Command): void {
  addAccountCommands(program);
  addKeyCommands(program);
}
