import { rescale } from '../casts.js';
import type { Value } from '../emitter.js';
import {
  type CallSite,
  DECIMAL,
  DOUBLE,
  EXACT,
  type FunctionRow,
  INTEGER,
  NUMBER,
  row,
} from './row.js';

type Code = FunctionRow['code'];

const infix = ({ name }: CallSite, a: Value, b: Value): string => `${a} ${name} ${b}`;

/** Decimals of one scale add digit for digit, and a product's scale is the sum of its factors'. */
const arithmetic: Code = (site, a, b) => {
  const [first, second] = [a.type.scale, b.type.scale];
  const scale = site.name === '*' ? first + second : first;
  const isAligned = scale === site.type.scale && (site.name === '*' || first === second);
  return isAligned ? infix(site, a, b) : undefined;
};

function exactDivision(code: Code): Code {
  return (site, a, b, ...rest) => {
    if (a.type.scale !== b.type.scale) return undefined;
    site.emitter.failIf(`${b} === 0`, 'division by zero');
    return code(site, a, b, ...rest);
  };
}

/** The lowest value of a small type overflows when divided by -1, even for the remainder. */
const remainder: Code = (_site, a, b) =>
  `${b} === -1 && ${a} === ${a.type.lowest} ? NaN : ${a} % ${b}`;

function decimalRounding(name: string): Code {
  return (_site, value) => `${name}(${value} / 1e${value.type.scale})`;
}

const roundDecimal: Code = ({ type }, value, digits) =>
  (digits.constant as number) >= 0 ? rescale(value.code, value.type.scale, type.scale) : undefined;

const roundDouble: Code = (_site, value, digits) => {
  const count = digits.constant;
  if (typeof count !== 'number' || count < 0 || count > 22) return undefined;
  return `Math.abs(${value}) < 1e200 ? roundHalfAway(${value} * 1e${count}) / 1e${count} : NaN`;
};

export const MATH_FUNCTIONS: readonly FunctionRow[] = [
  row('+ - *', [NUMBER, NUMBER], arithmetic),
  row('+', [NUMBER], (_site, value) => value.code),
  row('-', [NUMBER], (_site, value) => `-${value}`),
  row('/', [DOUBLE, DOUBLE], infix),
  row(
    '//',
    [DOUBLE, DOUBLE],
    exactDivision((_site, a, b) => `${a} / ${b}`),
  ),
  row(
    '//',
    [INTEGER, INTEGER],
    exactDivision((_site, a, b) => `Math.trunc(${a} / ${b})`),
  ),
  row('% mod', [EXACT, EXACT], exactDivision(remainder)),
  row('% mod', [DOUBLE, DOUBLE], (_site, a, b) => `${a} % ${b}`),
  row(
    '&',
    [INTEGER, INTEGER],
    (_site, a, b) => `isInt32(${a}) && isInt32(${b}) ? ${a} & ${b} : NaN`,
  ),
  row(
    '|',
    [INTEGER, INTEGER],
    (_site, a, b) => `isInt32(${a}) && isInt32(${b}) ? ${a} | ${b} : NaN`,
  ),
  row('abs @', [NUMBER], 'Math.abs'),
  row('sign', [NUMBER], 'Math.sign'),
  row('floor', [DOUBLE], 'Math.floor'),
  row('ceil ceiling', [DOUBLE], 'Math.ceil'),
  row('trunc', [DOUBLE], 'Math.trunc'),
  row('round', [DOUBLE], 'roundHalfAway'),
  row('floor', [DECIMAL], decimalRounding('Math.floor')),
  row('ceil ceiling', [DECIMAL], decimalRounding('Math.ceil')),
  row('trunc', [DECIMAL], decimalRounding('Math.trunc')),
  row('round', [DECIMAL], decimalRounding('roundHalfAway')),
  row('floor ceil ceiling trunc round', [INTEGER], (_site, value) => value.code),
  row('round', [DOUBLE, INTEGER], roundDouble),
  row('round', [EXACT, INTEGER], roundDecimal),
  row('sqrt', [DOUBLE], 'Math.sqrt'),
  row('exp', [DOUBLE], 'Math.exp'),
  row('ln', [DOUBLE], 'Math.log'),
  row('log log10', [DOUBLE], 'Math.log10'),
  row('log2', [DOUBLE], 'Math.log2'),
  row('pow power ** ^', [DOUBLE, DOUBLE], 'Math.pow'),
  row('sin', [DOUBLE], 'Math.sin'),
  row('cos', [DOUBLE], 'Math.cos'),
  row('tan', [DOUBLE], 'Math.tan'),
  row('asin', [DOUBLE], 'Math.asin'),
  row('acos', [DOUBLE], 'Math.acos'),
  row('atan', [DOUBLE], 'Math.atan'),
  row('atan2', [DOUBLE, DOUBLE], 'Math.atan2'),
  row('radians', [DOUBLE], (_site, value) => `${value} * ${Math.PI / 180}`),
  row('degrees', [DOUBLE], (_site, value) => `${value} * ${180 / Math.PI}`),
  row('isfinite', [DOUBLE], 'Number.isFinite'),
  row('isinf', [DOUBLE], (_site, value) => `!Number.isFinite(${value})`),
  row('isnan', [DOUBLE], 'Number.isNaN'),
];
