/** Fuzzes the decoder against JSON.parse. Long runs of like records make it generate its kernels. */
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CollectingSink } from '../../../src/engine/batch/batch.js';
import { readString } from '../../../src/engine/batch/heap.js';
import { FieldTree } from '../../../src/engine/codecs/json/fields.js';
import * as kernels from '../../../src/engine/codecs/json/object-kernel.js';
import { RecordReader } from '../../../src/engine/codecs/json/record-reader.js';
import { Kind, slots } from '../../../src/engine/codecs/json/slots.js';
import { batchOf, runQuery } from '../../support/engine.js';

const SEED = Number(process.env.TEST_SEED ?? 20270102);
const original = kernels.generateObjectKernel;
const generated = vi.spyOn(kernels, 'generateObjectKernel');

const PATHS = [
  ['n'],
  ['short'],
  ['text'],
  ['flag'],
  ['a"b'],
  ['o'],
  ['o', 'n'],
  ['o', 'list', 1],
  [''],
];

const digits = (min: number, max: number) =>
  fc.string({
    unit: fc.constantFrom(...'0123456789'.split('')),
    minLength: min,
    maxLength: max,
    size: 'max',
  });
const whole = (max: number) => digits(1, max).map((text) => text.replace(/^0+(?=\d)/, ''));
const numberOf = (length: number, hasExponent: boolean) =>
  fc
    .tuple(
      fc.constantFrom('', '', '-'),
      whole(length),
      fc.oneof(
        fc.constant(''),
        digits(1, length).map((text) => `.${text}`),
      ),
      hasExponent ? fc.constantFrom('', '', '', 'e5', 'E-12', 'e+300') : fc.constant(''),
    )
    .map((parts) => parts.join(''));
const number = fc.oneof(numberOf(9, true), numberOf(21, true), numberOf(40, false));
const text = fc.oneof(
  fc.string().map((value) => JSON.stringify(value)),
  fc.string({ unit: 'grapheme', maxLength: 5 }).map((value) => JSON.stringify(value)),
  fc.constantFrom('"\\u00e9\\ud83d\\ude00"', '"\\/\\b\\u0000"', '"same length"', '"\x7f\u2028"'),
);
const anything = fc
  .jsonValue({ maxDepth: 2 })
  .map((value) => JSON.stringify(value).replace(/\\ud[89a-f]../g, '?'));
const mostly = (usual: fc.Arbitrary<string>) =>
  fc.oneof({ arbitrary: usual, weight: 12 }, anything);

function objectOf(members: [string, fc.Arbitrary<string>][]) {
  const written = members.map(([key, value]) => mostly(value).map((json) => [key, json] as const));
  return fc
    .tuple(
      fc.tuple(...written),
      fc.nat(15),
      fc.nat(members.length - 1),
      fc.constantFrom('', '', '', ' ', '\t '),
    )
    .map(([all, change, place, space]) => {
      let chosen = [...all];
      if (change === 0) chosen.reverse();
      if (change === 1) chosen.splice(place, 1);
      if (change === 2) chosen.push([all[place]![0], '{"n":7}']);
      if (change === 3) chosen = [];
      return `{${chosen.map(([key, json]) => `${key}:${space}${json}`).join(`,${space}`)}${change === 4 ? ' ' : ''}}`;
    });
}

const inner = objectOf([
  ['"n"', number],
  ['"list"', fc.array(number, { maxLength: 3 }).map((items) => `[${items.join(', ')}]`)],
]);
const validLine = objectOf([
  ['"n"', number],
  ['"short"', numberOf(3, false)],
  ['"skipped"', number],
  ['"steady"', fc.constant('1234.50')],
  ['"t\\u0065xt"', text],
  ['"other text"', text],
  ['"stamp"', fc.oneof(fc.constant('1790000000007'), number)],
  ['"code"', fc.oneof(fc.constant('"sensor-06733"'), text)],
  ['"sized"', text],
  ['"small"', numberOf(3, false)],
  ['"flag"', fc.boolean().map(String)],
  ['"other flag"', fc.boolean().map(String)],
  ['"a\\"b"', fc.constant('"fixed"')],
  ['"o"', inner],
  ['"ignored"', inner],
  ['""', fc.constant('null')],
]);

const mutatedLine = fc
  .tuple(
    validLine,
    fc.nat(),
    fc.nat(2),
    fc.constantFrom(...'{}[]",:\\-+.eE019tfnu \t\x00\x1f'.split(''), '', '\xff', '\xc3'),
  )
  .map(([line, position, removed, inserted]) => {
    const bytes = Buffer.from(line);
    const at = position % bytes.length;
    return Buffer.concat([
      bytes.subarray(0, at),
      Buffer.from(inserted, 'latin1'),
      bytes.subarray(at + removed),
    ]);
  });

function parseOrUndefined(line: Buffer) {
  try {
    const value = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(line));
    return typeof value === 'object' && !Array.isArray(value) ? (value ?? undefined) : undefined;
  } catch {
    return undefined;
  }
}

function valueAt(value: unknown, [step, ...rest]: (string | number)[]): unknown {
  if (step === undefined) return value;
  const fits =
    typeof value === 'object' &&
    value !== null &&
    Array.isArray(value) === (typeof step === 'number');
  if (!fits) return undefined;
  // A key that differs only in case stands in for one that is missing.
  const key = [step, String(step).toUpperCase()].find((spelling) => Object.hasOwn(value, spelling));
  return key === undefined ? undefined : valueAt((value as never)[key], rest);
}

function kindOf(json: string) {
  if (!/^-?\d{1,38}$/.test(json)) return Kind.FRACTION;
  const exact = BigInt(json);
  if (Number.isSafeInteger(Number(exact))) return Kind.INTEGER;
  return BigInt.asIntN(64, exact) === exact ? Kind.WIDE_INTEGER : Kind.HUGE_INTEGER;
}

const wellFormed = (_key: string, value: unknown) =>
  typeof value === 'string' ? value.toWellFormed() : value;

test.each([true, false])(
  'it accepts exactly the objects that JSON.parse does, and reads the same values (habits kept: %s)',
  (keepsHabits) => {
    const tree = new FieldTree();
    const fields = PATHS.map((path) => Object.assign(tree.field(path), { needsNumber: true }));
    const reader = new RecordReader(tree);
    // These teach the decoder a habit for each member, and the drawn records then break it.
    const regular = (index: number) =>
      `{"n":1.5,"short":${index % 2 ? -2.5 : 10.25},"skipped":1,"steady":1234.50,"t\\u0065xt":"${'a'.repeat(index % 9)}",` +
      `"stamp":1790000000007,"code":"sensor-06733","sized":"${'b'.repeat(5 + (index % 7))}","small":${index % 2 ? 7 : 12.5},"flag":true,"o":{"n":1}}`;
    const drawn = fc.sample(
      fc.oneof(
        validLine.map((line) => Buffer.from(line)),
        mutatedLine,
        mutatedLine,
      ),
      {
        seed: SEED,
        numRuns: Number(process.env.TEST_RUNS ?? 12_000),
      },
    );
    const lines = [
      ...Array.from({ length: 100 }, (_, index) => Buffer.from(regular(index))),
      ...drawn,
    ];

    const firstKernels = new Map();
    generated.mockImplementation((...args) => {
      firstKernels.set(args[0], original(...args));
      return firstKernels.get(args[0]);
    });
    onTestFinished(() => void generated.mockImplementation(original));

    let acceptedCount = 0;
    for (const line of lines) {
      // Left to itself, the decoder would soon unlearn its habits.
      if (keepsHabits && line === drawn[0])
        generated.mockImplementation((...args) => firstKernels.get(args[0]) ?? original(...args));
      const sink = new CollectingSink();
      reader.open(batchOf([line]), sink);
      const expected = parseOrUndefined(line);
      const isAccepted = reader.next();
      const story = `${sink.rejections[0]?.reason}: ${line.toString()}`;
      expect(isAccepted, story).toBe(expected !== undefined);
      if (!isAccepted) {
        expect(sink.rejections.map(({ record }) => record)).toEqual(
          line.toString().trim() ? [line] : [],
        );
        continue;
      }
      acceptedCount++;
      for (const { path, slot } of fields) {
        const value = valueAt(expected, [...path]);
        const json =
          slots.kinds[slot] === Kind.ABSENT
            ? undefined
            : readString(slots.starts[slot]!, slots.ends[slot]!);
        const read = json && JSON.stringify(JSON.parse(json));
        const wanted = value === undefined ? undefined : JSON.stringify(value, wellFormed);
        expect(read, line.toString()).toBe(wanted);
        if (typeof value !== 'number') continue;
        const kind = kindOf(json!);
        expect([slots.kinds[slot], slots.numbers[slot]], json).toEqual([
          kind,
          kind === Kind.INTEGER ? value + 0 : value,
        ]);
      }
    }
    expect(acceptedCount / lines.length).toBeGreaterThan(0.4);
    expect(acceptedCount / lines.length).toBeLessThan(0.8);
    expect(generated.mock.calls.length).toBeGreaterThanOrEqual(3);
  },
);

test('64-bit and wider integers come through every path digit for digit', async () => {
  const integers = fc.sample(fc.bigInt({ min: -(2n ** 64n), max: 2n ** 64n }), {
    seed: SEED,
    numRuns: 300,
  });
  const lines = integers.map((n) => `{"n":${n},"o":{"n":${n}}}`);
  const { lines: rows } = await runQuery(
    'SELECT n, o.n AS m, n // 1 AS k, [n] AS list FROM flow',
    lines,
  );
  expect(rows).toEqual(integers.map((n) => `{"n":${n},"m":${n},"k":${n},"list":[${n}]}`));
  const { lines: totals } = await runQuery(
    'SELECT sum(n) AS total, max(o.n) AS most FROM flow',
    lines,
  );
  const most = integers.reduce((a, b) => (a > b ? a : b));
  expect(totals).toEqual([`{"total":${integers.reduce((a, b) => a + b)},"most":${most}}`]);
});

test('escapes are undone for a function and made again for its result', async () => {
  const values = fc.sample(fc.string({ unit: 'binary', maxLength: 12 }), {
    seed: SEED,
    numRuns: 500,
  });
  const escape = (value: string) =>
    value.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const lines = values.map((value) => `{"a":${JSON.stringify(value)},"b":"${escape(value)}"}`);
  const { rows } = await runQuery('SELECT a || b AS joined, a = b AS same FROM flow', lines);
  expect(rows).toEqual(values.map((value) => ({ joined: value + value, same: true })));
});

test('half of a surrogate pair becomes the replacement character', async () => {
  const { rows } = await runQuery("SELECT a, a || '!' AS b, reverse(a) AS c FROM flow", [
    '{"a":"x\\ud83d"}',
  ]);
  expect(rows).toEqual([{ a: 'x\ufffd', b: 'x\ufffd!', c: '\ufffdx' }]);
});

test('records with ever new keys, and very wide ones, are still read right', async () => {
  const wide = Array.from({ length: 900 }, (_, index) => `"k${index}":${index}`).join(',');
  const lines = Array.from(
    { length: 600 },
    (_, id) => `{"key${id}":{"x${id}":1},${wide},"id":${id}}`,
  );
  generated.mockClear();
  const { rows } = await runQuery('SELECT id, k7 + k399 AS sum FROM flow', lines, {
    batchSize: 50,
  });
  expect(rows).toEqual(lines.map((_, id) => ({ id, sum: 406 })));
  expect(generated.mock.calls.length).toBeLessThanOrEqual(8);
});
