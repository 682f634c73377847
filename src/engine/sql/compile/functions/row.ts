import type { SqlType, TypeClass } from '../bound.js';
import type { Emitter, Value } from '../emitter.js';

export interface CallSite {
  emitter: Emitter;
  name: string;
  /** The result's type. */
  type: SqlType;
}

/** Only as many as the row's `operands` say are given. */
export type Operands = [Value, Value, Value];

/** One compiled form of a function that is NULL when any operand is. */
export interface FunctionRow {
  names: readonly string[];
  /** The classes that each operand may have. */
  operands: readonly (readonly TypeClass[])[];
  /** An expression for the result (see `ExpressionCompiler.strict`), or undefined if none fits. */
  code: (site: CallSite, ...values: Operands) => string | undefined;
}

export const BOOLEAN = ['boolean'] as const;
export const INTEGER = ['integer'] as const;
export const DECIMAL = ['decimal'] as const;
export const EXACT = ['integer', 'decimal'] as const;
export const DOUBLE = ['double'] as const;
export const NUMBER = ['integer', 'decimal', 'double'] as const;
export const TEXT = ['text'] as const;
export const DATE = ['date'] as const;
export const TIMESTAMP = ['timestamp'] as const;
export const MOMENT = ['date', 'timestamp'] as const;
export const INTERVAL = ['interval'] as const;
export const LIST = ['list'] as const;

/** `names` are separated by spaces. A string for `code` names a function to call with the operands. */
export function row(
  names: string,
  operands: FunctionRow['operands'],
  code: FunctionRow['code'] | string,
): FunctionRow {
  const call: FunctionRow['code'] = (_site, ...values) => `${code as string}(${values.join(', ')})`;
  return { names: names.split(' '), operands, code: typeof code === 'string' ? call : code };
}
