/** Reads DuckDB's bound plan, in which every type and cast is explicit. */
import { CLOCK_MARK } from '../syntax/macros.js';

/** How a kernel holds a value. */
export type TypeClass =
  | 'null'
  | 'boolean'
  /** A safe integer. */
  | 'integer'
  /** A safe integer, to be divided by 10 to the power of the scale. */
  | 'decimal'
  /** A double other than NaN. */
  | 'double'
  /** A span of UTF-8 in the heap. */
  | 'text'
  /** Days since 1970, in the years 1 to 9999. */
  | 'date'
  /** Microseconds since 1970, as a safe integer. */
  | 'timestamp'
  /** Only ever a constant. */
  | 'interval'
  /** The span of a field's JSON array. */
  | 'list'
  | 'other';

export interface SqlType {
  /** As written in SQL. A nested type has only its outermost word. */
  name: string;
  class: TypeClass;
  scale: number;
  /** The range that both the type and a kernel can hold. */
  lowest: number;
  highest: number;
}

export interface Interval {
  months: number;
  days: number;
  micros: number;
}

export type Constant = null | boolean | number | string | Interval;

export type Bound = { type: SqlType } & (
  | { kind: 'field'; index: number }
  | { kind: 'constant'; value: Constant }
  | { kind: 'cast'; isTry: boolean; operand: Bound }
  | { kind: 'case'; branches: { when: Bound; value: Bound }[]; otherwise: Bound }
  | { kind: 'call'; name: string; operands: Bound[] }
);

/** The expression needs something that kernels lack, so DuckDB runs it. */
export class NotCompilable extends Error {}

interface PlanType {
  id: string;
  type_info?: { width?: number; scale?: number; alias?: string; collation?: string };
}

interface PlanExpression {
  expression_class: string;
  type: string;
  return_type?: PlanType;
  index?: number;
  value?: { type: PlanType; is_null: boolean; value: Constant | { upper: number; lower: number } };
  qname?: { path: string[] };
  function_data?: { try_cast?: boolean };
  children?: PlanExpression[];
  case_checks?: { when_expr: PlanExpression; then_expr: PlanExpression }[];
  else_expr?: PlanExpression;
}

export interface PlanNode {
  type: string;
  expressions?: PlanExpression[];
  children?: PlanNode[];
}

const CLASSES: Readonly<Record<string, TypeClass>> = {
  NULL: 'null',
  BOOLEAN: 'boolean',
  DECIMAL: 'decimal',
  DOUBLE: 'double',
  VARCHAR: 'text',
  DATE: 'date',
  TIMESTAMP: 'timestamp',
  'TIMESTAMP WITH TIME ZONE': 'timestamp',
  INTERVAL: 'interval',
  LIST: 'list',
};

const INTEGER_BITS: Readonly<Record<string, number>> = {
  TINYINT: 8,
  SMALLINT: 16,
  INTEGER: 32,
  BIGINT: 64,
  HUGEINT: 128,
};

function typeOf({ id, type_info: info = {} }: PlanType): SqlType {
  const safe = Number.MAX_SAFE_INTEGER;
  const type: SqlType = { name: id, class: 'other', scale: 0, lowest: -safe, highest: safe };
  if (info.alias || info.collation) return { ...type, name: info.alias ?? id };
  const bits = INTEGER_BITS[id.replace(/^U/, '')];
  if (bits) {
    const isSigned = !id.startsWith('U');
    const highest = Math.min(2 ** (isSigned ? bits - 1 : bits) - 1, safe);
    return {
      ...type,
      class: 'integer',
      highest,
      lowest: isSigned ? Math.max(-highest - 1, -safe) : 0,
    };
  }
  if (id !== 'DECIMAL') return { ...type, class: CLASSES[id] ?? 'other' };
  const { width = 18, scale = 0 } = info;
  // Within 15 digits, dividing a decimal by a power of ten in doubles is exact enough to round.
  const highest = 10 ** Math.min(width, 15) - 1;
  const name = `DECIMAL(${width},${scale})`;
  return { name, class: scale <= 22 ? 'decimal' : 'other', scale, highest, lowest: -highest };
}

function typeOfExpression(expression: PlanExpression): SqlType {
  return typeOf(expression.return_type ?? expression.value?.type ?? { id: 'BOOLEAN' });
}

function constantOf(
  { is_null, value }: NonNullable<PlanExpression['value']>,
  type: SqlType,
): Constant {
  if (is_null) return null;
  if (type.class === 'double') return Number(value);
  if (typeof value !== 'object' || value === null || !('upper' in value)) return value;
  // The low half of a negative 128-bit integer has lost its last digits in the plan's JSON.
  return value.upper === 0 ? value.lower : Infinity;
}

/** `scope` is the projection that column references point into. */
function read(expression: PlanExpression, scope: PlanNode): Bound {
  const type = typeOfExpression(expression);
  const readChild = (child: PlanExpression): Bound => read(child, scope);
  switch (expression.expression_class) {
    case 'BOUND_REF': {
      const below = scope.children![0]!;
      const index = expression.index!;
      if (below.type === 'LOGICAL_DUMMY_SCAN') return { kind: 'field', index, type };
      return read(scope.expressions![index]!, below);
    }
    case 'BOUND_CONSTANT':
      return { kind: 'constant', value: constantOf(expression.value!, type), type };
    case 'BOUND_CASE': {
      const branches = expression.case_checks!.map(({ when_expr, then_expr }) => ({
        when: readChild(when_expr),
        value: readChild(then_expr),
      }));
      return { kind: 'case', branches, otherwise: readChild(expression.else_expr!), type };
    }
    default:
  }
  const operands = (expression.children ?? []).map(readChild);
  const name = expression.qname?.path.at(-1) ?? expression.type;
  if (name !== '__cast') return { kind: 'call', name, operands, type };
  const [operand] = operands;
  if (isClockMark(operand!)) return { kind: 'call', name: 'now', operands: [], type };
  return {
    kind: 'cast',
    isTry: expression.function_data?.try_cast === true,
    operand: operand!,
    type,
  };
}

function isClockMark(bound: Bound): boolean {
  if (bound.kind !== 'call' || bound.name !== 'error') return false;
  const [message] = bound.operands;
  return message?.kind === 'constant' && message.value === CLOCK_MARK;
}

/** The last result column of a plan made of projections over one row of stand-in fields. */
export function readLastColumn(plan: PlanNode): Bound {
  const expression = plan.expressions!.at(-1)!;
  for (let node = plan; node.type !== 'LOGICAL_DUMMY_SCAN'; node = node.children![0]!) {
    if (node.type === 'LOGICAL_PROJECTION') continue;
    return { kind: 'call', name: node.type, operands: [], type: typeOfExpression(expression) };
  }
  return read(expression, plan.children![0]!);
}
