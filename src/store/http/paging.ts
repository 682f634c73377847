import { hash } from 'node:crypto';
import { invalidField } from '../errors.js';

/** Ask the database for `limit + 1` rows: the extra one says that another page follows. */
export function pageOf<Item, Cursor>(
  rows: Item[],
  limit: number,
  cursorOf: (last: Item) => Cursor,
): { items: Item[]; next: Cursor | null } {
  const items = rows.slice(0, limit);
  return { items, next: rows.length > limit ? cursorOf(items.at(-1)!) : null };
}

const TAG_LENGTH = 12;

function tagOf(scope: unknown[], position: string): string {
  return hash('sha256', JSON.stringify([scope, position]), 'base64url').slice(0, TAG_LENGTH);
}

/** An opaque cursor that is good only for the list and filters named by `scope`. */
export function encodeCursor(scope: unknown[], position: string): string {
  return tagOf(scope, position) + Buffer.from(position).toString('base64url');
}

export function decodeCursor(scope: unknown[], cursor: string): string {
  const position = Buffer.from(cursor.slice(TAG_LENGTH), 'base64url').toString();
  if (encodeCursor(scope, position) !== cursor) throw invalidField('after', 'invalid');
  return position;
}

export interface Paged<Item> {
  items: Item[];
  next: string | null;
}

/** Pages a list that is small enough to hold whole, in the order of its unique positions. */
export function pageOfList<Item>(
  all: readonly Item[],
  { after, limit = Infinity }: { after?: string; limit?: number },
  scope: unknown[],
  positionOf: (item: Item) => string,
): Paged<Item> {
  const start = after === undefined ? '' : decodeCursor(scope, after);
  const rest = all.filter((item) => positionOf(item) > start);
  rest.sort((a, b) => (positionOf(a) < positionOf(b) ? -1 : 1));
  return pageOf(rest, limit, (last) => encodeCursor(scope, positionOf(last)));
}

/** The newest revision that a page of a history may hold. */
export function historyStart({ before, after }: { before?: number; after?: number }): number {
  // A client that follows `next` may add `after` to a query that has `before`.
  return Math.min(before ?? 2 ** 31, after ?? 2 ** 31) - 1;
}
