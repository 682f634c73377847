// What personal tokens and service keys share when they are made.
import { open, rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { hasErrorCode } from '../../base/errors.js';
import { OWNER_ONLY_FILE } from '../../base/secrets.js';
import { integer } from './command.js';
import { CommandError } from './failures.js';

const DAY_MS = 86_400_000;

export interface CredentialFlags {
  days?: number;
  out?: string;
}

export function credentialCommand(
  parent: Command,
  signature: string,
  description: string,
): Command {
  return parent
    .command(signature)
    .description(description)
    .option('--days <count>', 'how long it lasts (default: 90)', integer(1, 365))
    .option(
      '--out <file>',
      'write the secret to a new file that only you can read; do not print it',
    );
}

/** A minute short, so that a clock that is slightly ahead does not pass the store's limit. */
export function expiryOf({ days }: CredentialFlags): string | undefined {
  return days ? new Date(Date.now() + days * DAY_MS - 60_000).toISOString() : undefined;
}

/** Returns what to print of a new credential, whose secret is in the field `secretField`. */
export async function deliverSecret<Field extends string>(
  out: string | undefined,
  secretField: Field,
  create: () => Promise<Record<Field, string>>,
): Promise<object> {
  if (out === undefined) return create();
  // The secret is shown once, so it must have a place before it is asked for.
  const file = await open(out, 'wx', OWNER_ONLY_FILE).catch((error: unknown) => {
    if (!hasErrorCode(error, 'EEXIST')) throw error;
    throw new CommandError('destination_exists', `${out} exists, and is never replaced.`);
  });
  try {
    const { [secretField]: secret, ...rest } = await create();
    await file.writeFile(`${secret}\n`);
    await file.datasync();
    return { ...rest, file: resolve(out) };
  } catch (error) {
    await rm(out, { force: true });
    throw error;
  } finally {
    await file.close();
  }
}
