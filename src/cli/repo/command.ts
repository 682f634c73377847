// What the definitions of all commands share.
import { InvalidArgumentError } from 'commander';
import type { Command, CommandOptions } from 'commander';
import { MAX_PAGE_SIZE } from '../../contracts/store/values.js';
import type { Listing, Page } from '../../sdk/index.js';
import { CommandError } from './failures.js';
import { printJson } from './output.js';
import { Session } from './session.js';

/** Takes the command's arguments, then its options, and returns what to print. */
type Work<Args extends unknown[]> = (session: Session, ...args: Args) => Promise<object> | object;

/** Makes the action of a command. `columns` are the fields that a table of its items shows. */
export function run<Args extends unknown[]>(
  work: Work<Args>,
  columns?: string[],
): (this: Command, ...args: unknown[]) => Promise<void> {
  return async function (...args) {
    const session = await Session.open(this.optsWithGlobals(), process.env);
    const result = await work(session, ...(args as Args));
    if (session.options.json || !process.stdout.isTTY) return printJson(result);
    const { printForPeople } = await import('./table.js');
    printForPeople(result, columns);
  };
}

export function integer(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}

export const revisionNumber = integer(0, 2 ** 31 - 2);

/** For an option that may be repeated, and may hold several values between commas. */
export function commaList(text: string, earlier: string[] = []): string[] {
  const values = text.split(',').map((value) => value.trim());
  return [...new Set([...earlier, ...values.filter(Boolean)])];
}

export interface PageOptions {
  after?: string;
  limit?: number;
  all?: boolean;
}

export function pagedCommand(
  parent: Command,
  signature: string,
  description: string,
  options?: CommandOptions,
): Command {
  return parent
    .command(signature, options)
    .description(description)
    .option('--after <cursor>', 'go on from the "next" of an earlier page')
    .option('--limit <count>', 'how many to list', integer(1, MAX_PAGE_SIZE))
    .option('--all', 'list every page');
}

export async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}

/** One page as the store sent it or, with `all`, the items of every page. */
export async function readPages<Item>(
  { after, limit, all }: PageOptions,
  list: (query: Omit<PageOptions, 'all'>) => Listing<Page<Item>>,
): Promise<Page<Item>> {
  if (!all) return list({ after, limit });
  return { items: await collect(list({ after, limit: MAX_PAGE_SIZE })), next: null };
}

/** The cursor of a history is a revision. */
export function historyQuery({ after, limit }: PageOptions): { after?: number; limit?: number } {
  if (after === undefined) return { limit };
  if (!/^\d+$/.test(after)) throw new CommandError('usage', '--after takes a revision here.');
  return { after: Number(after), limit };
}

/** For lists that a person expects whole: they are cut into pages only on request. */
export function wholeUnlessPaged(options: PageOptions): PageOptions {
  return { all: options.after === undefined && options.limit === undefined, ...options };
}

/** Lets people name users, groups and service accounts, which the API knows by id. */
export async function findByName<Item extends { id: string; name: string }>(
  items: AsyncIterable<Item>,
  kind: string,
  nameOrId: string,
): Promise<Item> {
  for await (const item of items) {
    if (item.id === nameOrId || item.name.toLowerCase() === nameOrId.toLowerCase()) return item;
  }
  throw new CommandError('not_found', `There is no ${kind} ${nameOrId}.`);
}
