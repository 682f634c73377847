// Files and secrets as people hand them over.
import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { messageOf } from '../../base/errors.js';
import { CommandError } from './failures.js';

/** Windows PowerShell saves UTF-16. Both decoders drop a byte-order mark. */
function decode(bytes: Uint8Array, file: string): string {
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new CommandError('usage', `${file} is not UTF-8 text. Save it as UTF-8.`);
  }
}

/** `-` is standard input. */
export async function readText(file: string): Promise<string> {
  return decode(await (file === '-' ? buffer(process.stdin) : readFile(file)), file);
}

/** An object or an array. The store checks what is in it. */
export async function readJson<Shape extends object>(file: string): Promise<Shape> {
  const text = await readText(file);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    // The parser may quote the text, and the profiles hold secrets.
    const place = /at position \d+/.exec(messageOf(error))?.[0];
    throw new CommandError('usage', `${file} is not valid JSON${place ? ` (${place})` : ''}.`);
  }
  if (typeof value === 'object' && value !== null) return value as Shape;
  throw new CommandError('usage', `${file} must hold a JSON object.`);
}

/** `otherwise` tells a script how to do without a terminal. */
export async function ask(prompt: string, otherwise: string, silent = false): Promise<string> {
  if (!process.stdin.isTTY) throw new CommandError('usage', `There is no terminal: ${otherwise}.`);
  const { read } = await import('read');
  try {
    return await read({ prompt, silent, output: process.stderr, terminal: true });
  } catch {
    throw new CommandError('interrupted', 'Interrupted.');
  } finally {
    // The line end was hidden with the rest.
    if (silent) process.stderr.write('\n');
  }
}

export async function readPassword(file: string | undefined, prompt: string): Promise<string> {
  if (file === undefined) return ask(prompt, 'give the password in a file (see --help)', true);
  // Spaces may belong to a password; line ends do not.
  return (await readText(file)).replace(/[\r\n]+$/, '');
}

export async function readNewPassword(file: string | undefined): Promise<string> {
  const password = await readPassword(file, 'New password (12 characters or more):');
  if (file === undefined && password !== (await readPassword(file, 'Once more:'))) {
    throw new CommandError('usage', 'The two passwords differ.');
  }
  return password;
}
