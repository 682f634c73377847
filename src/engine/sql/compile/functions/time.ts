import { MICROS_PER_DAY, MICROS_PER_SECOND } from '../../../codecs/json/calendar.js';
import type { Interval } from '../bound.js';
import type { Value } from '../emitter.js';
import { parseFormat } from '../runtime/time.js';
import {
  DATE,
  DOUBLE,
  type FunctionRow,
  INTEGER,
  INTERVAL,
  MOMENT,
  row,
  TEXT,
  TIMESTAMP,
} from './row.js';

type Code = FunctionRow['code'];

const MICROS_PER_UNIT: ReadonlyMap<unknown, number> = new Map(
  Object.entries({
    millisecond: 1000,
    second: MICROS_PER_SECOND,
    minute: 60 * MICROS_PER_SECOND,
    hour: 3600 * MICROS_PER_SECOND,
    day: MICROS_PER_DAY,
  }),
);
const MONTHS_PER_UNIT: ReadonlyMap<unknown, number> = new Map(
  Object.entries({ month: 1, quarter: 3, year: 12 }),
);
/** DuckDB counts buckets from Monday, 3 January 2000. */
const BUCKET_ORIGIN = 10_959 * MICROS_PER_DAY;

const daysOf = ({ code, type }: Value): string =>
  type.class === 'date' ? code : `floorDivide(${code}, ${MICROS_PER_DAY})`;
const microsOf = ({ code, type }: Value): string =>
  type.class === 'date' ? `exactMicros(${code} * ${MICROS_PER_DAY})` : code;
const unitOf = ({ constant }: Value): string | undefined =>
  typeof constant === 'string' ? constant.toLowerCase().replace(/s$/, '') : undefined;

function clockPart(unit: number, range: number): Code {
  return (_site, moment) => `floorModulo(floorDivide(${microsOf(moment)}, ${unit}), ${range})`;
}

function datePart(fromCivil: (civil: string) => string): Code {
  return (_site, moment) => fromCivil(`civilFromDays(${daysOf(moment)})`);
}

const truncate: Code = ({ type }, part, moment) => {
  const unit = unitOf(part);
  const [micros, months] = [MICROS_PER_UNIT.get(unit), MONTHS_PER_UNIT.get(unit)];
  const days = daysOf(moment);
  let result: string;
  if (micros) result = `floorDivide(${microsOf(moment)}, ${micros}) * ${micros}`;
  else if (months) result = `firstDayOfPeriod(${days}, ${months}) * ${MICROS_PER_DAY}`;
  else if (unit === 'week') result = `(${days} - floorModulo(${days} + 3, 7)) * ${MICROS_PER_DAY}`;
  else return undefined;
  return type.class === 'date' ? `${result} / ${MICROS_PER_DAY}` : result;
};

/** The length of an interval in microseconds. Months have none. */
function lengthOf({ constant }: Value): number | undefined {
  const { months, days, micros } = constant as Interval;
  const length = days * MICROS_PER_DAY + micros;
  return months === 0 && Math.abs(length) < 1e15 ? length : undefined;
}

const shift: Code = ({ name }, moment, interval) => {
  const length = lengthOf(interval);
  return length === undefined ? undefined : `${microsOf(moment)} ${name} (${length})`;
};

const bucket: Code = (_site, width, moment, origin?: Value) => {
  const length = lengthOf(width);
  if (length === undefined || length <= 0) return undefined;
  const start = origin?.code ?? BUCKET_ORIGIN;
  return `${moment} - floorModulo(exactMicros(${moment} - ${start}), ${length})`;
};

const difference: Code = (_site, part, from, to) => {
  const unit = MICROS_PER_UNIT.get(unitOf(part));
  const count = (moment: Value): string => `floorDivide(${microsOf(moment)}, ${unit})`;
  return unit === undefined || from.type.name.endsWith('ZONE')
    ? undefined
    : `${count(to)} - ${count(from)}`;
};

const format: Code = ({ emitter }, moment, pattern) => {
  const parts = typeof pattern.constant === 'string' && parseFormat(pattern.constant);
  return parts ? `formatTimestamp(${microsOf(moment)}, ${emitter.bind(parts)})` : undefined;
};

export const TIME_FUNCTIONS: readonly FunctionRow[] = [
  row('now', [], () => 'Date.now() * 1000'),
  row(
    'year',
    [MOMENT],
    datePart((civil) => `(${civil} / 10000) | 0`),
  ),
  row(
    'quarter',
    [MOMENT],
    datePart((civil) => `((((${civil} / 100) | 0) % 100 + 2) / 3) | 0`),
  ),
  row(
    'month',
    [MOMENT],
    datePart((civil) => `((${civil} / 100) | 0) % 100`),
  ),
  row(
    'day dayofmonth',
    [MOMENT],
    datePart((civil) => `${civil} % 100`),
  ),
  row('dayofweek weekday', [MOMENT], (_site, moment) => `floorModulo(${daysOf(moment)} + 4, 7)`),
  row('isodow', [MOMENT], (_site, moment) => `floorModulo(${daysOf(moment)} + 3, 7) + 1`),
  row(
    'dayofyear',
    [MOMENT],
    (_site, moment) => `${daysOf(moment)} - firstDayOfPeriod(${daysOf(moment)}, 12) + 1`,
  ),
  row('hour', [MOMENT], clockPart(3600 * MICROS_PER_SECOND, 24)),
  row('minute', [MOMENT], clockPart(60 * MICROS_PER_SECOND, 60)),
  row('second', [MOMENT], clockPart(MICROS_PER_SECOND, 60)),
  row('millisecond', [MOMENT], clockPart(1000, 60_000)),
  row('epoch', [MOMENT], (_site, moment) => `${microsOf(moment)} / ${MICROS_PER_SECOND} + 0`),
  row('epoch_us', [MOMENT], (_site, moment) => microsOf(moment)),
  row(
    'epoch_ms',
    [MOMENT],
    (_site, moment) => `${microsOf(moment)} % 1000 === 0 ? ${microsOf(moment)} / 1000 : NaN`,
  ),
  row('epoch_ms make_timestamp_ms', [INTEGER], (_site, millis) => `${millis} * 1000`),
  row('make_timestamp', [INTEGER], (_site, micros) => micros.code),
  row(
    'to_timestamp',
    [DOUBLE],
    (_site, seconds) => `roundHalfEven(${seconds} * ${MICROS_PER_SECOND})`,
  ),
  row('date_trunc datetrunc', [TEXT, MOMENT], truncate),
  row('time_bucket', [INTERVAL, TIMESTAMP], bucket),
  row('time_bucket', [INTERVAL, TIMESTAMP, TIMESTAMP], bucket),
  row('date_diff datediff', [TEXT, MOMENT, MOMENT], difference),
  row('strftime', [MOMENT, TEXT], format),
  row('+ -', [MOMENT, INTERVAL], shift),
  row('+ -', [DATE, INTEGER], ({ name }, date, days) => `${date} ${name} ${days}`),
  row('-', [DATE, DATE], (_site, later, earlier) => `${later} - ${earlier}`),
];
