import type { ColumnType, ColumnTypes } from '../batch/batch.js';
import { foldCase, type Step } from '../codecs/json/fields.js';
import { NULL_TYPE } from './structure.js';

function memberType(types: ColumnTypes | undefined, name: string): ColumnType | undefined {
  if (!types) return undefined;
  return types.get(name) ?? [...types].find(([key]) => foldCase(key) === foldCase(name))?.[1];
}

export function typeAt(
  types: ColumnTypes | undefined,
  path: readonly Step[],
): ColumnType | undefined {
  let type: ColumnType | undefined = { sql: '', members: types };
  for (const step of path) {
    type =
      typeof step === 'number' ? type?.item : (memberType(type?.members, step) ?? mapValue(type));
  }
  return type;
}

function mapValue(type: ColumnType | undefined): ColumnType | undefined {
  return type?.sql.startsWith('MAP(') ? type.item : undefined;
}

export function decimalScale(type: string): number | undefined {
  const match = /^DECIMAL\(\d+, ?(\d+)\)$/.exec(type);
  return match ? Number(match[1]) : undefined;
}

export function isDecimalType(type: ColumnType | undefined): boolean {
  return type?.sql.startsWith('DECIMAL') === true && !type.item;
}

export function isIntegerType(type: string): boolean {
  return /^U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)$/.test(type);
}

export function isNumberType(type: string): boolean {
  const isFloat = type === 'DOUBLE' || type === 'FLOAT';
  return isFloat || isIntegerType(type) || decimalScale(type) !== undefined;
}

/** Whether values of the type are written as JSON strings although they are not text. */
export function isWrittenAsText(type: string): boolean {
  return /^(DATE|TIME[A-Z_ ]*|INTERVAL|BLOB|UUID)$/.test(type);
}

/** A type that holds the values of both. */
export function unifyTypes(first: string, second: string): string {
  if (first === second || second === NULL_TYPE) return first;
  if (first === NULL_TYPE) return second;
  const both = [first, second];
  if (both.every(isIntegerType)) {
    return both.some((type) => /HUGEINT|UBIGINT/.test(type)) ? 'HUGEINT' : 'BIGINT';
  }
  if (both.every(isNumberType)) {
    if (both.some((type) => type === 'DOUBLE' || type === 'FLOAT')) return 'DOUBLE';
    return `DECIMAL(38,${Math.max(...both.map((type) => decimalScale(type) ?? 0))})`;
  }
  if (both.every((type) => /^(DATE|TIMESTAMP(_M?S)?)$/.test(type))) return 'TIMESTAMP';
  return both.every((type) => type === 'VARCHAR' || isWrittenAsText(type)) ? 'VARCHAR' : 'JSON';
}
