/** Compiles a bound expression into statements over the current record's slots. */
import { TEXT_END } from '../../batch/heap.js';
import { FIRST_DAY, LAST_DAY } from '../../codecs/json/calendar.js';
import { Kind } from '../../codecs/json/slots.js';
import { type Bound, type Constant, NotCompilable, type SqlType } from './bound.js';
import { castCode, tryCastGuard } from './casts.js';
import { type Emitter, isSpan, nullValue, Value } from './emitter.js';
import { findFunction } from './functions/index.js';
import type { Operands } from './functions/row.js';
import { NULL_AWARE } from './null-aware.js';

/** A field as one record has it. */
export interface FieldInput {
  slot: number;
  kind: number;
}

export class ExpressionCompiler {
  constructor(
    readonly emitter: Emitter,
    private readonly fields: readonly FieldInput[],
  ) {}

  compile(bound: Bound): Value {
    switch (bound.kind) {
      case 'field':
        return this.field(this.fields[bound.index]!, bound.type);
      case 'constant':
        return this.constant(bound.value, bound.type);
      case 'cast':
        return this.cast(this.compile(bound.operand), bound.type, bound.isTry);
      case 'case':
        return this.conditional(bound);
      case 'call':
        return NULL_AWARE[bound.name]?.(this, bound.operands, bound.type) ?? this.call(bound);
    }
  }

  /** The field that `bound` is, if it is nothing more. */
  fieldOf(bound: Bound): FieldInput | undefined {
    return bound.kind === 'field' ? this.fields[bound.index] : undefined;
  }

  private field({ slot, kind }: FieldInput, type: SqlType): Value {
    const { emitter } = this;
    if (kind === Kind.ABSENT || kind === Kind.NULL) return nullValue(type);
    if (kind === Kind.WIDE_INTEGER || kind === Kind.HUGE_INTEGER) {
      throw new NotCompilable('an integer beyond 2^53');
    }
    if (type.class === 'other') throw new NotCompilable(`a value of type ${type.name}`);
    if (!isSpan(type)) {
      const number = `numbers[${slot}]`;
      const code = emitter.declare(type.class === 'boolean' ? `${number} === 1` : number);
      return new Value(type, code, undefined, 'false');
    }
    const start = emitter.declare(`starts[${slot}] + 1`);
    const end = emitter.declare(`ends[${slot}] - 1`);
    if (type.class === 'text') {
      const unescape = `${start} = unescapeText(${start}, ${end}); ${end} = registers[${TEXT_END}];`;
      emitter.add(`if (numbers[${slot}] === 1) { ${unescape} }`);
    }
    return new Value(type, start, end, 'false');
  }

  private constant(value: Constant, type: SqlType): Value {
    if (value === null) return nullValue(type);
    if (type.class === 'text' && typeof value === 'string') {
      const [start, end] = this.emitter.constants.spanOf(value);
      return new Value(type, String(start), String(end), 'false', value);
    }
    if (type.class === 'interval') return new Value(type, 'NaN', undefined, 'false', value);
    if (typeof value === 'boolean')
      return new Value(type, String(value), undefined, 'false', value);
    const [lowest, highest] = rangeOf(type);
    if (
      type.class === 'other' ||
      typeof value !== 'number' ||
      !(value >= lowest && value <= highest)
    ) {
      throw new NotCompilable(`a constant of type ${type.name} that kernels cannot hold`);
    }
    return new Value(type, Object.is(value, -0) ? '(-0)' : `(${value})`, undefined, 'false', value);
  }

  private cast(operand: Value, type: SqlType, isTry: boolean): Value {
    if (operand.isNull === 'true') return nullValue(type);
    if (operand.type.name === type.name && type.class !== 'list') return operand;
    const guard = tryCastGuard(operand, type);
    if (guard && isTry) {
      const isNull = this.emitter.declare(`${operand.isNull} || ${guard}`);
      const guarded = new Value(operand.type, operand.code, operand.end, isNull);
      return this.strict([guarded], type, () => castCode(guarded, type));
    }
    return this.strict([operand], type, () => {
      const problem = `the text cannot be converted to ${type.name}`;
      if (guard) this.emitter.failIf(guard, problem);
      return castCode(operand, type);
    });
  }

  private conditional({ branches, otherwise, type }: Bound & { kind: 'case' }): Value {
    const { emitter } = this;
    const result = this.declareResult(type);
    const label = emitter.newName();
    emitter.add(`${label}: {`);
    for (const branch of branches) {
      emitter.add(`if (${isTrue(this.compile(branch.when))}) {`);
      emitter.assign(result, this.compile(branch.value));
      emitter.add(`break ${label}; }`);
    }
    emitter.assign(result, this.compile(otherwise));
    emitter.add('}');
    return result;
  }

  declareResult(type: SqlType): Value {
    if (type.class === 'interval' || type.class === 'other') {
      throw new NotCompilable(`a computed ${type.name}`);
    }
    return this.emitter.declareResult(type);
  }

  private call({ name, operands, type }: Bound & { kind: 'call' }): Value {
    const row = findFunction(name, operands, type);
    const values = operands.map((operand) => this.compile(operand));
    if (values.some((value) => value.isNull === 'true')) return nullValue(type);
    return this.strict(values, type, () => {
      const code = row.code({ emitter: this.emitter, type, name }, ...(values as Operands));
      if (code === undefined) throw new NotCompilable(`${name} with these arguments`);
      return code;
    });
  }

  /**
   * A result that is NULL when any operand is. `code` gives an expression for it: NaN, -1 for a
   * text, or anything out of the type's range leaves the record to DuckDB.
   */
  strict(operands: readonly Value[], type: SqlType, code: () => string): Value {
    const nulls = operands.map(({ isNull }) => isNull).filter((isNull) => isNull !== 'false');
    if (nulls.length === 0) return this.checked(code(), type);
    const result = this.declareResult(type);
    this.emitter.add(`if (!(${nulls.join(' || ')})) {`);
    this.emitter.assign(result, this.checked(code(), type));
    this.emitter.add('}');
    return result;
  }

  private checked(expression: string, type: SqlType): Value {
    const { emitter } = this;
    const code = emitter.declare(expression);
    if (type.class === 'text') {
      emitter.deferIf(`${code} < 0`);
      return new Value(type, code, emitter.declare(`registers[${TEXT_END}]`), 'false');
    }
    if (type.class === 'double') {
      emitter.deferIf(`${code} !== ${code}`);
    } else if (type.class !== 'boolean') {
      const [lowest, highest] = rangeOf(type);
      emitter.deferIf(`!(${code} >= ${lowest} && ${code} <= ${highest})`);
    }
    return new Value(type, code, undefined, 'false');
  }
}

function rangeOf(type: SqlType): [lowest: number, highest: number] {
  if (type.class === 'double') return [-Infinity, Infinity];
  return type.class === 'date' ? [FIRST_DAY, LAST_DAY] : [type.lowest, type.highest];
}

export function isTrue(condition: Value): string {
  return `!${condition.isNull} && ${condition.code}`;
}
