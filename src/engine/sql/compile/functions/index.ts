import { type Bound, NotCompilable, type SqlType } from '../bound.js';
import { COMPARISON_FUNCTIONS } from './comparison.js';
import { MATH_FUNCTIONS } from './math.js';
import type { FunctionRow } from './row.js';
import { TEXT_FUNCTIONS } from './text.js';
import { TIME_FUNCTIONS } from './time.js';

/** Every compiled function that is NULL when any operand is. The others are in `null-aware.ts`. */
export const FUNCTIONS: readonly FunctionRow[] = [
  ...COMPARISON_FUNCTIONS,
  ...MATH_FUNCTIONS,
  ...TEXT_FUNCTIONS,
  ...TIME_FUNCTIONS,
];

function accepts({ operands: wanted }: FunctionRow, operands: Bound[]): boolean {
  if (operands.length !== wanted.length) return false;
  return operands.every(({ type }, index) => wanted[index]!.includes(type.class));
}

export function findFunction(name: string, operands: Bound[], result: SqlType): FunctionRow {
  const canHoldResult = !['other', 'interval', 'list'].includes(result.class);
  const found = FUNCTIONS.find((row) => row.names.includes(name) && accepts(row, operands));
  if (found && canHoldResult) return found;
  throw new NotCompilable(`${name}(${operands.map(({ type }) => type.name).join(', ')})`);
}
