/** Kinds of option that several components have. */
import {
  FormatRegistry,
  type TLiteral,
  type TObject,
  type TProperties,
  type TString,
  type TUnion,
  Type,
} from '@sinclair/typebox';

export function options<Properties extends TProperties>(
  properties: Properties,
  description?: string,
): TObject<Properties> {
  return Type.Object(properties, { additionalProperties: false, description });
}

export function oneOf<const Value extends string>(
  values: readonly Value[],
  description: string,
): TUnion<TLiteral<Value>[]> {
  return Type.Union(
    values.map((value) => Type.Literal(value)),
    { description },
  ) as TUnion<TLiteral<Value>[]>;
}

/** An option of ArkFlow's that we know of and do not have. Setting it is an error. */
export function unsupported(advice: string): ReturnType<typeof Type.Never> {
  return Type.Never({ description: advice });
}

const DAY = 86_400_000;

const UNITS: readonly [names: string, milliseconds: number][] = [
  ['ns nsec nanos', 1e-6],
  ['us µs usec', 1e-3],
  ['ms msec millis', 1],
  ['s sec secs second seconds', 1000],
  ['m min mins minute minutes', 60_000],
  ['h hr hrs hour hours', 3_600_000],
  ['d day days', DAY],
  ['w week weeks', 7 * DAY],
  ['M month months', 30.44 * DAY],
  ['y year years', 365.25 * DAY],
];

/** A duration such as `1s 250ms` in milliseconds, or NaN. */
export function parseDuration(text: string): number {
  const parts = [...text.trim().matchAll(/(\d+(?:\.\d+)?) *([a-zA-Zµ]+) */gy)];
  if (parts.length === 0 || parts.map(([part]) => part).join('') !== text.trim()) return NaN;
  let total = 0;
  for (const [, amount, unit] of parts) {
    total +=
      Number(amount) * (UNITS.find(([names]) => names.split(' ').includes(unit!))?.[1] ?? NaN);
  }
  return total;
}

FormatRegistry.Set('duration-text', (text) => !Number.isNaN(parseDuration(text)));

export function duration(description: string): TString {
  const expected = 'a duration with a unit, such as 500ms, 10s or 2h15m';
  return Type.String({ format: 'duration-text', expected, description });
}
