import { matchesCode } from '../../../batch/generate.js';
import type { TypeClass } from '../bound.js';
import type { Value } from '../emitter.js';
import { BOOLEAN, type FunctionRow, row } from './row.js';

export const COMPARABLE: readonly TypeClass[] = [
  'boolean',
  'integer',
  'decimal',
  'double',
  'text',
  'date',
  'timestamp',
];

const LONGEST_INLINED_TEXT = 64;

function textEquals(text: Value, other: Value): string {
  if (typeof text.constant === 'string' && other.constant === undefined) {
    return textEquals(other, text);
  }
  const literal = typeof other.constant === 'string' ? Buffer.from(other.constant) : undefined;
  if (!literal || literal.length > LONGEST_INLINED_TEXT) {
    return `bytesEqual(${text}, ${other})`;
  }
  return `(${text.end} - ${text.code} === ${literal.length} && ${matchesCode(literal, text.code)})`;
}

/** DuckDB has already cast both sides to one type. */
export function comparison(operator: string, a: Value, b: Value): string {
  const isText = a.type.class === 'text';
  if (operator === '=') return isText ? textEquals(a, b) : `(${a.code} === ${b.code})`;
  if (operator === '!=' || operator === '<>') return `!${comparison('=', a, b)}`;
  if (isText) return `(compareTexts(${a}, ${b}) ${operator} 0)`;
  return `(${a.code} ${operator} ${b.code})`;
}

export const COMPARISON_FUNCTIONS: readonly FunctionRow[] = [
  row('= != <> < <= > >=', [COMPARABLE, COMPARABLE], ({ name }, a, b) => comparison(name, a, b)),
  row('OPERATOR_NOT', [BOOLEAN], (_site, value) => `!${value.code}`),
];
