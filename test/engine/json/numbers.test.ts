import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OUTPUT_START, readString, writeAscii } from '../../../src/engine/batch/heap.js';
import {
  civilFromDays,
  daysFromCivil,
  FIRST_DAY,
  LAST_DAY,
} from '../../../src/engine/codecs/json/calendar.js';
import { readNumber } from '../../../src/engine/codecs/json/read-value.js';
import { slots, SPARE_SLOT } from '../../../src/engine/codecs/json/slots.js';
import { writeDouble, writeInteger } from '../../../src/engine/codecs/json/write-number.js';

const SEED = Number(process.env.TEST_SEED ?? 20270102);
const COUNT = Number(process.env.TEST_RUNS ?? 300_000);

function* doubles() {
  let state = SEED;
  const random = () => (state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32;
  for (let index = 0; index < COUNT; index++) {
    const scale = 10 ** Math.floor(random() * 24 - 7);
    yield (random() + random() / 2 ** 32 - 0.3) * scale;
    yield (Math.floor(random() * 1e5) / 100) * 1.8 + 32;
    yield Number((random() * scale).toPrecision(1 + Math.floor(random() * 16)));
  }
  for (let power = -25; power < 60; power++) {
    for (const base of [2 ** power, Number(`1e${power}`)])
      yield* [base, base * (1 + 2 ** -52), base * (1 - 2 ** -53)];
  }
}

test('a double is written with the digits that JavaScript gives it, and is read back the same', () => {
  const wrong = [];
  for (const value of doubles()) {
    const end = writeDouble(OUTPUT_START, value);
    const text = readString(OUTPUT_START, end);
    writeAscii(end, '\n');
    readNumber(OUTPUT_START, SPARE_SLOT);
    const expected = /[.e]/.test(String(value)) ? String(value) : `${value}.0`;
    if (text !== expected || slots.numbers[SPARE_SLOT] !== value) wrong.push({ value, text });
  }
  expect(wrong.slice(0, 5)).toEqual([]);
});

test('every safe integer is written exactly', () => {
  const property = fc.property(fc.maxSafeInteger(), fc.nat(15), (large, shift) => {
    const value = Math.trunc(large / 10 ** shift);
    expect(readString(OUTPUT_START, writeInteger(OUTPUT_START, value))).toBe(String(value));
  });
  fc.assert(property, { seed: SEED, numRuns: 20_000 });
});

test('the calendar agrees with Date on the years 1 to 9999', () => {
  const wrong = [];
  for (let days = FIRST_DAY; days <= LAST_DAY; days++) {
    const date = new Date(days * 86_400_000);
    const [year, month, day] = [date.getUTCFullYear(), date.getUTCMonth() + 1, date.getUTCDate()];
    const isRight =
      civilFromDays(days) === year * 10_000 + month * 100 + day &&
      daysFromCivil(year, month, day) === days;
    if (!isRight) wrong.push(days);
  }
  expect(wrong.slice(0, 5)).toEqual([]);
});
