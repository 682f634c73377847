/** Operators and functions whose result is not simply NULL when an operand is. */
import { TEXT_END } from '../../batch/heap.js';
import { Kind } from '../../codecs/json/slots.js';
import type { Bound, SqlType } from './bound.js';
import { nullValue, Value } from './emitter.js';
import type { ExpressionCompiler } from './expression.js';
import { comparison, COMPARABLE } from './functions/comparison.js';

/** Undefined leaves the call to the table of strict functions. */
type Compile = (
  compiler: ExpressionCompiler,
  operands: Bound[],
  type: SqlType,
) => Value | undefined;

function known(compiler: ExpressionCompiler, code: string, type: SqlType): Value {
  return new Value(type, compiler.emitter.declare(code), undefined, 'false');
}

function nullTest(expected: boolean): Compile {
  return (compiler, [operand], type) => {
    // The kind of a field settles it, even where kernels cannot hold the value.
    const kind = compiler.fieldOf(operand!)?.kind;
    const isNull =
      kind === undefined ? compiler.compile(operand!).isNull : String(kind <= Kind.NULL);
    return known(compiler, expected ? isNull : `!${isNull}`, type);
  };
}

/** AND stops at the first false and OR at the first true. Otherwise a NULL makes it NULL. */
function connective(decisive: boolean): Compile {
  return (compiler, operands, type) => {
    const { emitter } = compiler;
    const result = new Value(
      type,
      emitter.declare(`${!decisive}`),
      undefined,
      emitter.declare('false'),
    );
    const label = emitter.newName();
    emitter.add(`${label}: {`);
    for (const operand of operands) {
      const { code, isNull } = compiler.compile(operand);
      emitter.add(`if (${isNull}) ${result.isNull} = true;`);
      emitter.add(`else if (${code} === ${decisive}) {`);
      emitter.add(`${result.code} = ${decisive}; ${result.isNull} = false; break ${label}; }`);
    }
    emitter.add('}');
    return result;
  };
}

const coalesce: Compile = (compiler, operands, type) => {
  const { emitter } = compiler;
  const result = compiler.declareResult(type);
  for (const operand of operands) {
    emitter.add(`if (${result.isNull}) {`);
    emitter.assign(result, compiler.compile(operand));
    emitter.add('}');
  }
  return result;
};

function areComparable(operands: Bound[]): boolean {
  return operands.every(({ type }) => type.class === 'null' || COMPARABLE.includes(type.class));
}

function distinctness(operator: '=' | '!='): Compile {
  return (compiler, operands, type) => {
    if (!areComparable(operands)) return undefined;
    const [a, b] = operands.map((operand) => compiler.compile(operand)) as [Value, Value];
    const nulls = `${a.isNull} ${operator === '=' ? '===' : '!=='} ${b.isNull}`;
    const values =
      a.isNull === 'true' || b.isNull === 'true' ? 'false' : comparison(operator, a, b);
    return known(compiler, `${a.isNull} || ${b.isNull} ? ${nulls} : ${values}`, type);
  };
}

const LONGEST_INLINED_LIST = 16;

/** Without a match, a NULL in the list makes IN NULL. */
function membership(isNegated: boolean): Compile {
  return (compiler, operands, type) => {
    if (!areComparable(operands)) return undefined;
    const { emitter } = compiler;
    const [needle, ...list] = operands.map((operand) => compiler.compile(operand)) as [
      Value,
      ...Value[],
    ];
    if (needle.isNull === 'true') return nullValue(type);
    const items = list.filter(({ isNull }) => isNull !== 'true');
    let matches = items
      .map((item) => `!${item.isNull} && ${comparison('=', needle, item)}`)
      .join(' || ');
    if (
      items.length > LONGEST_INLINED_LIST &&
      items.every(({ constant }) => constant !== undefined)
    ) {
      const set = emitter.bind(new Set(items.map(({ constant }) => constant)));
      matches = `${set}.has(${needle.type.class === 'text' ? `readString(${needle})` : needle.code})`;
    }
    const isFound = emitter.declare(`!${needle.isNull} && (${matches || false})`);
    const nulls = [...new Set([needle, ...list].map(({ isNull }) => isNull))].join(' || ');
    const code = emitter.declare(isNegated ? `!${isFound}` : isFound);
    return new Value(type, code, undefined, emitter.declare(`!${isFound} && (${nulls})`));
  };
}

/** `greatest` and `least` pass over NULLs. */
function extreme(operator: '<' | '>'): Compile {
  return (compiler, operands, type) => {
    if (!areComparable(operands)) return undefined;
    const { emitter } = compiler;
    const best = compiler.declareResult(type);
    for (const value of operands.map((operand) => compiler.compile(operand))) {
      if (value.isNull === 'true') continue;
      emitter.add(
        `if (!${value.isNull} && (${best.isNull} || ${comparison(operator, value, best)})) {`,
      );
      emitter.assign(best, value);
      emitter.add('}');
    }
    return best;
  };
}

/** `concat` and `concat_ws` pass over NULLs. */
function concatenation(hasSeparator: boolean): Compile {
  return (compiler, operands, type) => {
    if (type.class !== 'text' || operands.some((operand) => operand.type.class !== 'text')) {
      return undefined;
    }
    const { emitter } = compiler;
    const parts = operands.map((operand) => compiler.compile(operand));
    const separator = hasSeparator ? parts.shift() : undefined;
    return compiler.strict(separator ? [separator] : [], type, () => {
      const start = emitter.declare('emptyText()');
      const isFirst = emitter.declare('true');
      const append = (part: Value): string =>
        `${start} = joinTexts(${start}, registers[${TEXT_END}], ${part});`;
      for (const part of parts) {
        const between = separator ? `if (!${isFirst}) ${append(separator)}` : '';
        emitter.add(`if (!${part.isNull}) { ${between} ${append(part)} ${isFirst} = false; }`);
      }
      return start;
    });
  };
}

/** `string_split(text, mark)[n]`, which is also what `split_part` stands for. No list is made. */
const splitItem: Compile = (compiler, [list, index], type) => {
  if (list?.kind !== 'call' || !/^(string_split|str_split|split|string_to_array)$/.test(list.name))
    return undefined;
  const operands = [...list.operands, index!];
  if (operands.map((operand) => operand.type.class).join() !== 'text,text,integer')
    return undefined;
  const { emitter } = compiler;
  const values = operands.map((operand) => compiler.compile(operand));
  emitter.deferIf(values[1]!.isNull);
  const isNull = values.map((value) => value.isNull).join(' || ');
  const start = emitter.declare(`${isNull} ? NO_PART : splitPart(${values.join(', ')})`);
  emitter.deferIf(`${start} === -1`);
  return new Value(
    type,
    start,
    emitter.declare(`registers[${TEXT_END}]`),
    emitter.declare(`${start} === NO_PART`),
  );
};

export const NULL_AWARE: Readonly<Record<string, Compile | undefined>> = {
  OPERATOR_IS_NULL: nullTest(true),
  OPERATOR_IS_NOT_NULL: nullTest(false),
  CONJUNCTION_AND: connective(false),
  CONJUNCTION_OR: connective(true),
  OPERATOR_COALESCE: coalesce,
  'IS DISTINCT FROM': distinctness('!='),
  'IS NOT DISTINCT FROM': distinctness('='),
  COMPARE_IN: membership(false),
  COMPARE_NOT_IN: membership(true),
  array_extract: splitItem,
  greatest: extreme('>'),
  least: extreme('<'),
  concat: concatenation(false),
  concat_ws: concatenation(true),
  // The optimizer's form of `x * 0` and the like: the constant, unless another operand is NULL.
  constant_or_null: (compiler, operands, type) => {
    const [constant, ...others] = operands.map((operand) => compiler.compile(operand));
    const isNull = [constant!, ...others].map((value) => value.isNull).join(' || ');
    return new Value(type, constant!.code, constant!.end, compiler.emitter.declare(isNull));
  },
};
