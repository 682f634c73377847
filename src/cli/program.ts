import { Command, CommanderError } from 'commander';
import { ConfigurationError, messageOf } from '../base/errors.js';

export const EXIT_FAILED = 1;
export const EXIT_BAD_USAGE = 2;

/** Commands import what they run inside their action, so that `--help` loads almost nothing. */
export function createProgram(name: string): Command {
  return new Command(name).exitOverride().enablePositionalOptions();
}

export async function runProgram(program: Command): Promise<void> {
  try {
    await program.parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) {
      // Commander has already printed the help or the complaint.
      process.exitCode = error.exitCode === 0 ? 0 : EXIT_BAD_USAGE;
      return;
    }
    process.stderr.write(`error: ${messageOf(error)}\n`);
    process.exitCode = error instanceof ConfigurationError ? EXIT_BAD_USAGE : EXIT_FAILED;
  }
}
