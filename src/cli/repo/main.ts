import { CommanderError } from 'commander';
import type { Command } from 'commander';
import { hasErrorCode } from '../../base/errors.js';
import { VERSION } from '../../base/version.js';
import { createProgram, EXIT_BAD_USAGE } from '../program.js';
import { integer } from './command.js';
import { addArtifactCommands } from './commands/artifacts.js';
import { addPackageCommands } from './commands/packages.js';
import { addPathCommands } from './commands/paths.js';
import { addPeopleCommands } from './commands/people.js';
import { addProfileCommands } from './commands/profiles.js';
import { addPromotionCommands } from './commands/promotion.js';
import { addServerCommands } from './commands/server.js';
import { addServiceCommands } from './commands/services.js';
import { addSignInCommands } from './commands/sign-in.js';
import { addTokenCommands } from './commands/tokens.js';
import { addTransferCommands } from './commands/transfers.js';
import { CommandError, reportFailure } from './failures.js';

const MAX_TIMEOUT_MS = 2 ** 31 - 1;

const HELP_TRAILER = `
Environment:
  ARKVORY_BASE_URL    the store; with it, the profile's key is not used
  ARKVORY_TOKEN       the key; or ARKVORY_TOKEN_FILE, a file that holds it
  ARKVORY_CLI_HOME    where profiles are kept (default: ~/.config/arkvory)

Exit codes:
  0 done         3 no key, or refused    5 wrong bytes    7 local file or bad answer
  2 bad usage    4 HTTP or network       6 conflict       8 store is full    130 interrupted`;

function createRepoProgram(name: string): Command {
  const milliseconds = integer(1, MAX_TIMEOUT_MS);
  const program = createProgram(name)
    .enablePositionalOptions(false)
    .configureOutput({ outputError: () => {} })
    .configureHelp({ showGlobalOptions: true })
    .description('Upload, download and manage what a store holds.')
    .version(VERSION)
    .option('--profile <name>', 'the profile to use, if not the current one')
    .option('--repository <name>', "the repository (default: the profile's, or releases)")
    .option('--json', 'print JSON even on a terminal, and failures too')
    .option('--timeout <ms>', 'how long to wait for an answer (default: 60000)', milliseconds)
    .option(
      '--attempt-timeout <ms>',
      'how long a transfer may stall (default: 120000)',
      milliseconds,
    )
    .option('--retries <count>', 'retries after a passing failure (default: 20)', integer(0, 100))
    .option('--verbose', 'log each request to standard error')
    .option('--lang <code>', 'accepted for compatibility; messages are in English')
    .addHelpText('after', HELP_TRAILER);

  program.commandsGroup('Getting started:');
  addSignInCommands(program);
  addProfileCommands(program);
  addServerCommands(program);
  program.commandsGroup('Files by path:');
  addPathCommands(program);
  program.commandsGroup('Artifacts:');
  addTransferCommands(program);
  addArtifactCommands(program);
  addPackageCommands(program);
  addPromotionCommands(program);
  program.commandsGroup('Access:');
  addPeopleCommands(program);
  addTokenCommands(program);
  addServiceCommands(program);
  return program.commandsGroup('Help:').helpCommand(true);
}

export async function runRepo(name: string, args: string[]): Promise<void> {
  const json = args.includes('--json');
  // Whatever a command has begun can be resumed, so it need not wind down.
  process.once('SIGINT', () => {
    process.exit(reportFailure(new CommandError('interrupted', 'Interrupted.'), json));
  });
  // A reader such as `head` may leave early.
  process.stderr.on('error', () => {});
  process.stdout.on('error', (error) => {
    if (!hasErrorCode(error, 'EPIPE')) process.exitCode = reportFailure(error, json);
  });

  try {
    await createRepoProgram(name).parseAsync(args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) process.exitCode = reportFailure(error, json);
    else if (error.exitCode !== 0) process.exitCode = reportBadUsage(error, json);
  }
}

function reportBadUsage({ code, message }: CommanderError, json: boolean): number {
  // For a missing command, the help has been printed.
  if (code === 'commander.help') return EXIT_BAD_USAGE;
  const text = message.replace(/^error: /, '').replaceAll('\n', ' ');
  return reportFailure(new CommandError('usage', text), json);
}
