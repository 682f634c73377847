/** Dates as days, and timestamps as microseconds, since 1970 in the Gregorian calendar. */

export const MICROS_PER_SECOND = 1e6;
export const MICROS_PER_DAY = 86_400 * MICROS_PER_SECOND;

// Counting from 1 March of year 0 puts each leap day at the end of its year.
const DAYS_BEFORE_1970 = 719_468;

function daysBeforeYear(year: number): number {
  return year * 365 + (year >> 2) - ((year / 100) | 0) + ((year / 400) | 0);
}

function daysBeforeMonth(monthsSinceMarch: number): number {
  return ((153 * monthsSinceMarch + 2) / 5) | 0;
}

/** For years from 1. `month` may be 13, meaning January of the next year. */
export function daysFromCivil(year: number, month: number, day: number): number {
  const isEarly = month <= 2;
  const yearDays = daysBeforeYear(isEarly ? year - 1 : year);
  return yearDays + daysBeforeMonth(isEarly ? month + 9 : month - 3) + day - 1 - DAYS_BEFORE_1970;
}

/** The date as the number YYYYMMDD, for years 1 to 9999. */
export function civilFromDays(days: number): number {
  const count = (days + DAYS_BEFORE_1970) | 0;
  let year = ((count + 2) / 365.2425) | 0;
  if (daysBeforeYear(year) > count) year--;
  const dayOfYear = count - daysBeforeYear(year);
  const monthsSinceMarch = ((5 * dayOfYear + 2) / 153) | 0;
  const day = dayOfYear - daysBeforeMonth(monthsSinceMarch) + 1;
  const yearAndMonth = monthsSinceMarch < 10 ? year * 100 + 3 : year * 100 + 91;
  return (yearAndMonth + monthsSinceMarch) * 100 + day;
}

export const FIRST_DAY = daysFromCivil(1, 1, 1);
export const LAST_DAY = daysFromCivil(9999, 12, 31);

/** Rounds a quotient of safe integers down. Their rounded quotient never crosses an integer. */
export function floorDivide(value: number, unit: number): number {
  return Math.floor(value / unit);
}
