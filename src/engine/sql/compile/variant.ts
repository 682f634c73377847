/** Compiles one expression, for one combination of field types, into a function. */
import { generateFunction } from '../../batch/generate.js';
import { bytesEqual, readString } from '../../batch/heap.js';
import { unescapeText } from '../../codecs/json/read-value.js';
import { Kind, slots } from '../../codecs/json/slots.js';
import * as numberWriters from '../../codecs/json/write-number.js';
import * as valueWriters from '../../codecs/json/write-value.js';
import { type Bound, NotCompilable, type SqlType } from './bound.js';
import { isZoned } from './casts.js';
import { type Constants, Emitter, Status, type Value } from './emitter.js';
import { ExpressionCompiler, type FieldInput, isTrue } from './expression.js';
import * as numberRuntime from './runtime/numbers.js';
import * as textRuntime from './runtime/texts.js';
import * as timeRuntime from './runtime/time.js';

/** Takes the end of the output so far. Returns its new end, or a `Status`. */
export type Variant = (out: number) => number;

/** What becomes of the value. */
export type Use =
  | { as: 'condition' }
  | { as: 'json' }
  /** JSON in which equal values are equal bytes. */
  | { as: 'key' }
  | MeasureUse;

export interface MeasureUse {
  as: 'measure';
  slot: number;
  isSum: boolean;
  /** Why a value of this type has no place in the aggregate, if it has none. */
  objectTo(type: SqlType): string | undefined;
  /** The kind under which a value of this type is stored. Without one, DuckDB combines it. */
  kindFor(type: SqlType): number | undefined;
}

const RUNTIME = {
  ...slots,
  ...numberWriters,
  ...valueWriters,
  ...numberRuntime,
  ...textRuntime,
  ...timeRuntime,
  bytesEqual,
  readString,
  unescapeText,
};

function jsonCode(value: Value): string {
  const { code, type } = value;
  switch (type.class) {
    case 'null':
      return 'writeNull(out)';
    case 'boolean':
      return `writeBoolean(out, ${code})`;
    case 'integer':
      return `writeInteger(out, ${code})`;
    case 'decimal':
      return `writeDecimal(out, ${code}, ${type.scale})`;
    case 'double':
      return `writeDouble(out, ${code})`;
    case 'text':
      return `writeText(out, ${value})`;
    case 'date':
      return `writeJsonDate(out, ${code})`;
    case 'timestamp':
      return `writeJsonTimestamp(out, ${code}, ${isZoned(type)})`;
    default:
      throw new NotCompilable(`a result of type ${type.name}`);
  }
}

/** Every kind of number is written alike, so that 21, 21.0 and 21.00 fall in one group. */
function keyCode(value: Value, emitter: Emitter): string {
  const { code, type } = value;
  if (type.class !== 'double' && type.class !== 'decimal') return jsonCode(value);
  const number = emitter.declare(`${code} / 1e${type.scale}`);
  emitter.deferIf(`!(Math.abs(${number}) <= ${Number.MAX_SAFE_INTEGER})`);
  return `Number.isInteger(${number}) ? writeInteger(out, ${number}) : writeDouble(out, ${number})`;
}

function useValue(value: Value, use: Use, emitter: Emitter): void {
  if (use.as === 'condition') {
    if (value.type.class !== 'boolean') throw new NotCompilable('a condition that is not BOOLEAN');
    emitter.add(`return ${isTrue(value)} ? out : ${Status.FILTERED};`);
    return;
  }
  const whenNull =
    use.as === 'measure' ? `(kinds[${use.slot}] = ${Kind.NULL}, out)` : 'writeNull(out)';
  emitter.add(`if (${value.isNull}) return ${whenNull};`);
  if (value.isNull === 'true') return;
  if (use.as !== 'measure') {
    emitter.add(`return ${use.as === 'key' ? keyCode(value, emitter) : jsonCode(value)};`);
    return;
  }
  const kind = use.kindFor(value.type);
  if (kind === undefined) throw new NotCompilable(`an aggregate of ${value.type.name} values`);
  emitter.add(`kinds[${use.slot}] = ${kind};`);
  // Such values could add up to infinity, which JSON cannot carry to the next step.
  if (kind === Kind.FRACTION) emitter.deferIf(`!(Math.abs(${value.code}) < 1e290)`);
  if (value.end === undefined) emitter.add(`numbers[${use.slot}] = ${value.code};`);
  else emitter.add(`starts[${use.slot}] = ${value.code}; ends[${use.slot}] = ${value.end};`);
  emitter.add('return out;');
}

/** A field whose JSON text is already its key needs no decoding. */
function keyShortcut(field: FieldInput | undefined): string {
  if (!field) return '';
  const copy = `return writeSlot(out, ${field.slot});`;
  if (field.kind === Kind.WIDE_INTEGER) return copy;
  if (field.kind === Kind.INTEGER) return `if (numbers[${field.slot}] !== 0) ${copy}`;
  return field.kind === Kind.TEXT ? `if (numbers[${field.slot}] === 0) ${copy}` : '';
}

export interface VariantSource {
  sql: string;
  bound: Bound;
  fields: readonly FieldInput[];
  use: Use;
}

/** Throws `NotCompilable` for an expression that DuckDB must run. */
export function compileVariant(source: VariantSource, constants: Constants): Variant {
  const { sql, bound, fields, use } = source;
  const emitter = new Emitter(constants, sql);
  const compiler = new ExpressionCompiler(emitter, fields);
  const keyField = use.as === 'key' ? compiler.fieldOf(bound) : undefined;
  emitter.add(keyShortcut(keyField));
  if (keyField?.kind !== Kind.WIDE_INTEGER) useValue(compiler.compile(bound), use, emitter);
  const code = `function evaluate(out) {\n${emitter.lines.join('\n')}\n}`;
  return generateFunction<Variant>('expression', code, { ...RUNTIME, ...emitter.bindings });
}
