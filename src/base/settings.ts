import { ConfigurationError } from './errors.js';

export type Environment = Readonly<Record<string, string | undefined>>;

/** One environment variable. */
export interface Setting<Value> {
  readonly variable: string;
  /** What a valid value is, to follow "must be". */
  readonly expected: string;
  /** Returns `undefined` for an invalid value. */
  readonly parse: (text: string) => Value | undefined;
  /** The value when the variable is unset or empty. */
  readonly fallback: Value;
}

/** A setting with what the manual says of it. */
export type Described<Value> = Setting<Value> & { readonly meaning: string };

export function about<Value>(meaning: string, setting: Setting<Value>): Described<Value> {
  return { ...setting, meaning };
}

export type Settings<Declared> = {
  readonly [Name in keyof Declared]: Declared[Name] extends Setting<infer Value> ? Value : never;
};

export function text<Fallback extends string | undefined>(
  variable: string,
  fallback: Fallback,
): Setting<string | Fallback> {
  return { variable, expected: 'text', parse: (value) => value, fallback };
}

export function integer<Fallback extends number | undefined>(
  variable: string,
  fallback: Fallback,
  min: number,
  max: number,
): Setting<number | Fallback> {
  const parse = (value: string): number | undefined => {
    const number = /^\d+$/.test(value) ? Number(value) : NaN;
    return number >= min && number <= max ? number : undefined;
  };
  return { variable, expected: `a whole number from ${min} to ${max}`, parse, fallback };
}

/** Also takes 0, which turns the setting off. */
export function orZero(setting: Setting<number>): Setting<number> {
  const parse = (value: string): number | undefined => (value === '0' ? 0 : setting.parse(value));
  return { ...setting, expected: `0, or ${setting.expected}`, parse };
}

export function list(
  variable: string,
  maxItems: number,
  kindOfItems: string,
  parseItem: (text: string) => string | undefined,
): Setting<readonly string[]> {
  const parse = (value: string): string[] | undefined => {
    const items = (value.match(/[^\s,]+/g) ?? []).map(parseItem);
    return items.length <= maxItems && items.every((item) => item !== undefined)
      ? items
      : undefined;
  };
  const expected = `up to ${maxItems} ${kindOfItems}, separated by commas`;
  return { variable, expected, parse, fallback: [] };
}

export function choice<const Value extends string>(
  variable: string,
  fallback: NoInfer<Value>,
  values: readonly Value[],
): Setting<Value> {
  const parse = (value: string): Value | undefined => values.find((known) => known === value);
  return { variable, expected: `one of ${values.join(', ')}`, parse, fallback };
}

export function flag(variable: string, fallback: boolean): Setting<boolean> {
  const parse = (value: string): boolean | undefined =>
    value === 'true' || value === 'false' ? value === 'true' : undefined;
  return { variable, expected: 'true or false', parse, fallback };
}

function readSetting<Value>(setting: Setting<Value>, environment: Environment): Value {
  // An environment file saved on Windows leaves a carriage return on each value.
  const given = environment[setting.variable]?.trim();
  if (!given) return setting.fallback;
  const value = setting.parse(given);
  // The value is not repeated, as it may be a secret.
  if (value === undefined) {
    throw new ConfigurationError(`${setting.variable} must be ${setting.expected}.`);
  }
  return value;
}

export function readSettings<Declared extends Record<string, Setting<unknown>>>(
  declared: Declared,
  environment: Environment,
): Settings<Declared> {
  const values = Object.entries(declared).map(([name, setting]) => [
    name,
    readSetting(setting, environment),
  ]);
  return Object.fromEntries(values);
}
