/** One row per cast. Each is exact for the values that it does not leave to DuckDB. */
import { MICROS_PER_DAY } from '../../codecs/json/calendar.js';
import { NotCompilable, type SqlType, type TypeClass } from './bound.js';
import type { Value } from './emitter.js';

type Cast = (value: Value, to: SqlType) => string;

export function isZoned(type: SqlType): boolean {
  return type.name.endsWith('TIME ZONE');
}

/** A decimal's digits at another scale, with halves rounded away from zero. */
export function rescale(code: string, from: number, to: number): string {
  return to >= from ? `${code} * 1e${to - from}` : `roundHalfAway(${code} / 1e${from - to})`;
}

const exactToExact: Cast = ({ code, type }, to) => rescale(code, type.scale, to.scale);
// Adding zero turns the -0 that integer arithmetic can give in JavaScript into 0.
const exactToDouble: Cast = ({ code, type }) =>
  type.scale === 0 ? `${code} + 0` : `${code} / 1e${type.scale} + 0`;
const exactToText: Cast = ({ code, type }) => `decimalText(${code}, ${type.scale})`;
const numberToBoolean: Cast = ({ code }) => `${code} !== 0`;
const booleanToNumber: Cast = ({ code }) => `${code} ? 1 : 0`;

const CASTS: Partial<Record<`${TypeClass} to ${TypeClass}`, Cast>> = {
  'integer to integer': exactToExact,
  'integer to decimal': exactToExact,
  'integer to double': exactToDouble,
  'integer to text': exactToText,
  'integer to boolean': numberToBoolean,
  'decimal to integer': exactToExact,
  'decimal to decimal': exactToExact,
  'decimal to double': exactToDouble,
  'decimal to text': exactToText,
  'double to integer': ({ code }) => `roundHalfEven(${code})`,
  'double to decimal': ({ code }, to) => `roundHalfAway(${code} * 1e${to.scale})`,
  'double to text': ({ code }) => `doubleText(${code})`,
  'double to boolean': numberToBoolean,
  'boolean to integer': booleanToNumber,
  'boolean to double': booleanToNumber,
  'boolean to text': ({ code }) => `booleanText(${code})`,
  'text to integer': (text) => `parseInteger(${text})`,
  'text to double': (text) => `parseDouble(${text})`,
  'text to date': (text) => `parseDate(${text})`,
  'text to timestamp': (text, to) => `parseTimestamp(${text}, ${isZoned(to)})`,
  'date to timestamp': ({ code }) => `${code} * ${MICROS_PER_DAY}`,
  'date to text': ({ code }) => `dateText(${code})`,
  'timestamp to date': ({ code }) => `floorDivide(${code}, ${MICROS_PER_DAY})`,
  // The time zone is always UTC.
  'timestamp to timestamp': ({ code }) => code,
  'timestamp to text': ({ code, type }) => `timestampText(${code}, ${isZoned(type)})`,
};

export function castCode(value: Value, to: SqlType): string {
  const cast = CASTS[`${value.type.class} to ${to.class}`];
  if (!cast) throw new NotCompilable(`a cast from ${value.type.name} to ${to.name}`);
  return cast(value, to);
}

/** A condition under which the cast is sure to fail. It spares DuckDB the common bad values. */
export function tryCastGuard(value: Value, to: SqlType): string | undefined {
  const isNumeric = ['integer', 'double', 'date', 'timestamp'].includes(to.class);
  return value.type.class === 'text' && isNumeric ? `isNeverNumeric(${value})` : undefined;
}
