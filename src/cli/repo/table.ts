// Results as a person reads them: a table for a list, otherwise a field on each line.
import prettyBytes from 'pretty-bytes';
import stringWidth from 'string-width';
import { ACTIONS_OF_GRANT } from '../../contracts/store/access.js';
import { notify, printable } from './output.js';

type Fields = Record<string, unknown>;

const SIZE_FIELD = /^((descriptor|artifact)\.)?size$|^(?!.*metadata\.).*Bytes$/;

function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Nested fields get dotted names, such as `descriptor.name`. */
function flatten(fields: Fields, prefix = ''): [string, unknown][] {
  return Object.entries(fields).flatMap(([name, value]): [string, unknown][] =>
    isFields(value) ? flatten(value, `${prefix}${name}.`) : [[prefix + name, value]],
  );
}

/** The two dozen actions of a grant read better as its name. */
function grantNamed(list: unknown[]): string | undefined {
  return Object.entries(ACTIONS_OF_GRANT).find(
    ([, actions]) => actions.length === list.length && actions.every((one) => list.includes(one)),
  )?.[0];
}

function cell(name: string, value: unknown): string {
  if (Array.isArray(value)) {
    return grantNamed(value) ?? (value.map((item) => cell(name, item)).join(', ') || '-');
  }
  if (isFields(value)) {
    const parts = Object.entries(value).map(([field, part]) => cell(field, part));
    return parts.join(':');
  }
  if (SIZE_FIELD.test(name) && /^\d+$/.test(value as string)) {
    return prettyBytes(Number(value), { binary: true });
  }
  if (typeof value === 'string') return value || '-';
  return JSON.stringify(value ?? undefined) ?? '-';
}

function heading(name: string): string {
  const last = name.slice(name.lastIndexOf('.') + 1);
  return last.replace(/[A-Z]/g, ' $&').toUpperCase();
}

function printAligned(rawRows: string[][]): void {
  const rows = rawRows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach(
      (text, column) => (widths[column] = Math.max(widths[column] ?? 0, stringWidth(text))),
    );
  }
  const pad = (text: string, column: number): string =>
    text + ' '.repeat(widths[column]! - stringWidth(text));
  process.stdout.write(rows.map((row) => `${row.map(pad).join('  ').trimEnd()}\n`).join(''));
}

function printTable(items: Fields[], chosen?: string[]): void {
  const records = items.map((item) => new Map(flatten(item)));
  const columns = chosen ?? [...records[0]!.keys()];
  const rows = records.map((record) => columns.map((name) => cell(name, record.get(name))));
  printAligned([columns.map(heading), ...rows]);
}

/** Several records in one field get a line each. */
function linesOf([name, value]: [string, unknown]): string[][] {
  const values = Array.isArray(value) && value.some(isFields) ? value : [value];
  return values.map((item, index) => [index === 0 ? name : '', cell(name, item)]);
}

export function printForPeople(result: object, columns?: string[]): void {
  const { items, next, ...fields } = result as { items?: Fields[]; next?: string | number | null };
  if (next === undefined) printAligned(flatten(fields).flatMap(linesOf));
  if (items?.length === 0) notify('There are none.');
  else if (items) printTable(items, columns);
  if (next) notify(`There may be more: add --all, or --after ${next}`);
}
