import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { runQuery } from '../../support/engine.js';

const SEED = Number(process.env.TEST_SEED ?? 20270102);
const folder = mkdtempSync(join(tmpdir(), 'arkline-test-'));
const oracle = await (await DuckDBInstance.create(':memory:', { threads: '1' })).connect();
afterAll(() => {
  oracle.closeSync();
  rmSync(folder, { recursive: true });
});

const optional = <T>(value: fc.Arbitrary<T>) =>
  fc.oneof({ arbitrary: value, weight: 8 }, fc.constant(null), fc.constant(undefined));
const record = fc.record({
  city: optional(fc.constantFrom('"Oslo"', '"\\u004fslo"', '"Köln"', '"a\\"b"', '""')),
  small: optional(fc.integer({ min: -2, max: 2 }).map(String)),
  // Quarters add up exactly, so the order of a sum does not show.
  mixed: optional(
    fc.oneof(
      fc.integer({ min: -3, max: 3 }).map(String),
      fc.integer({ min: -12, max: 12 }).map((n) => (n / 4).toFixed(2)),
    ),
  ),
  large: optional(
    fc.oneof(
      { arbitrary: fc.maxSafeInteger().map(String), weight: 30 },
      fc.constant('9223372036854775807'),
    ),
  ),
  ok: optional(fc.boolean().map(String)),
  seen: optional(
    fc.constantFrom('"2024-01-31 10:20:00"', '"2024-01-31T10:50:00.5"', '"2023-12-01"'),
  ),
  user: optional(fc.constantFrom('{"age":3}', '{"age":40,"x":1}', '{}')),
});
const COLUMNS = `{city: 'VARCHAR', small: 'BIGINT', mixed: 'DOUBLE', large: 'BIGINT', ok: 'BOOLEAN', seen: 'VARCHAR',
  "user": 'STRUCT(age BIGINT)'}`;

const KEYS = [
  'city',
  'small',
  'mixed',
  'ok',
  'upper(city)',
  'small * 1.5',
  'user.age',
  "date_trunc('hour', CAST(seen AS TIMESTAMP))",
  'reverse(city)',
];
const AGGREGATES =
  `count(*);count(city);count(DISTINCT small);count(*) FILTER (ok);sum(small);sum(mixed);sum(large);sum(small * 1.25)
  sum(ok);sum(DISTINCT small);avg(small);avg(mixed);avg(small * 0.1);min(city);max(city);min(mixed);max(small);max(large);max(ok)
  min(small * 0.5);max(CAST(seen AS TIMESTAMP));min(CAST(seen AS DATE));sum(small) FILTER (mixed > 0);max(user.age)
  sum(small) * 2 + count(*);round(avg(mixed), 2);median(small);avg(CAST(seen AS TIMESTAMP));bool_and(ok)`.split(
    /[;\n]/,
  );

const query = fc
  .record({
    keys: fc.subarray(KEYS, { maxLength: 2 }),
    aggregates: fc.shuffledSubarray(AGGREGATES, { minLength: 1, maxLength: 4 }),
    where: fc.constantFrom(
      '',
      'WHERE small >= 0',
      'WHERE city IS NOT NULL AND mixed < 2',
      'WHERE small > 9',
    ),
    grouping: fc.constantFrom('expression', 'position', 'alias', 'all'),
    tail: fc.constantFrom('', '', 'HAVING count(*) > 1', 'ORDER BY ALL LIMIT 3'),
  })
  .map(({ keys, aggregates, where, grouping, tail }) => {
    const items = [
      ...keys.map((key, i) => `${key} AS k${i}`),
      ...aggregates.map((call, i) => `${call} AS a${i}`),
    ];
    const spelled = keys.map(
      (key, i) => ({ expression: key, position: i + 1, alias: `k${i}`, all: '' })[grouping],
    );
    const groupBy =
      keys.length === 0 ? '' : `GROUP BY ${grouping === 'all' ? 'ALL' : spelled.join(', ')}`;
    return `SELECT ${items.join(', ')} FROM flow ${where} ${groupBy} ${tail}`;
  });

/** Keeps long integers exact, and makes 2 and 2.0, and both spellings of a timestamp, alike. */
function normalized(line: string) {
  const row = JSON.parse(
    line.replace(/(?<=":)-?\d{16,}(?=[,}])/g, '"$&"').replace(/(?<=\d)T(?=\d)/g, ' '),
  );
  return JSON.stringify(row, (_key, value) =>
    typeof value === 'number' ? Number(value.toPrecision(15)) : value,
  );
}

async function expectedRows(sql: string, lines: string[]) {
  const path = join(folder, 'records.jsonl');
  writeFileSync(path, lines.join('\n'));
  const flow = `WITH flow AS (FROM read_ndjson('${path}', columns = ${COLUMNS}))`;
  const result = await oracle.runAndReadAll(
    `${flow} SELECT to_json(result) FROM (${sql}) AS result`,
  );
  return result.getRows().map(([row]) => normalized(row as string));
}

const lineOf = (fields: object) =>
  `{${Object.entries(fields)
    .flatMap(([key, json]) => (json === undefined ? [] : `"${key}":${json}`))
    .join(',')}}`;
const records = fc.array(record.map(lineOf), { minLength: 1, maxLength: 40, size: 'max' });
const options = { seed: SEED, numRuns: Number(process.env.TEST_RUNS ?? 120), endOnFailure: true };

test('over a whole input, an aggregate gives what DuckDB gives, at any batch size', async () => {
  const property = fc.asyncProperty(
    query,
    records,
    fc.constantFrom(1, 7, 100),
    async (sql, lines, batchSize) => {
      const ours = await runQuery(sql, lines, { batchSize });
      expect(ours.rejected, sql).toEqual([]);
      expect(ours.lines.map(normalized).sort(), sql).toEqual(
        (await expectedRows(sql, lines)).sort(),
      );
    },
  );
  await fc.assert(property, options);
}, 600_000);

test('on an unbounded input, each batch gives its own result', async () => {
  const property = fc.asyncProperty(query, records, async (sql, lines) => {
    const ours = await runQuery(sql, lines, { batchSize: 15, seesWholeInput: false });
    const expected = [];
    for (let first = 0; first < lines.length; first += 15)
      expected.push(...(await expectedRows(sql, lines.slice(first, first + 15))));
    expect(ours.lines.map(normalized).sort(), sql).toEqual(expected.sort());
  });
  await fc.assert(property, { ...options, numRuns: options.numRuns / 3 });
}, 600_000);

test('integers and fractions are taken together without losing either', async () => {
  const lines = [
    '{"k":"a","v":9007199254740993}',
    '{"k":"a","v":2}',
    '{"k":"b","v":0.1}',
    '{"k":"b","v":1}',
  ];
  const { lines: rows } = await runQuery(
    'SELECT k, sum(v) AS total, max(v) AS most FROM flow GROUP BY k ORDER BY k',
    lines,
  );
  expect(rows.map((row) => row.replace(/\.?0{9,}/g, ''))).toEqual([
    '{"k":"a","total":9007199254740995,"most":9007199254740993}',
    '{"k":"b","total":1.1,"most":1}',
  ]);
});

test.each([
  'sum(v)',
  'max(v)',
  'median(v)',
  'max(CAST(v AS INTEGER))',
  'median(CAST(v AS INTEGER))',
])('one bad value, even the first, is a dead letter and not the end of %s', async (call) => {
  const lines = ['{"v":"n/a"}', '{"v":0}', '{"v":4}', '{"v":4}'];
  const { rows, rejected } = await runQuery(
    `SELECT ${call} AS result, count(*) AS n FROM flow`,
    lines,
  );
  expect(rows).toEqual([{ result: call === 'sum(v)' ? 8 : 4, n: 3 }]);
  expect(rejected.map(({ record: line }) => line)).toEqual([lines[0]]);
});

test('an infinity takes part in an aggregate, and is then written as null', async () => {
  const lines = ['{"a":1,"b":2}', '{"a":1,"b":0}'];
  const { rows } = await runQuery(
    'SELECT avg(a / b) AS mean, max(a / b) AS most, min(a / b) AS least FROM flow',
    lines,
  );
  expect(rows).toEqual([{ mean: null, most: null, least: 0.5 }]);
});

test('keys of different kinds are different groups', async () => {
  const lines = ['{"k":1}', '{"k":"1"}', '{"k":1.0}', '{"k":true}', '{}'];
  for (const tail of ['', 'ORDER BY n DESC']) {
    const { rows } = await runQuery(`SELECT k, count(*) AS n FROM flow GROUP BY k ${tail}`, lines);
    expect(rows).toHaveLength(4);
    expect(rows).toEqual(
      expect.arrayContaining([
        { k: 1, n: 2 },
        { k: '1', n: 1 },
        { k: true, n: 1 },
        { k: null, n: 1 },
      ]),
    );
  }
});

test('an empty input counts as zero, and an empty batch gives nothing', async () => {
  const sql = 'SELECT count(*) AS n, sum(v) AS total FROM flow';
  expect((await runQuery(sql, [])).rows).toEqual([{ n: 0, total: null }]);
  expect((await runQuery(sql, [''], { seesWholeInput: false })).rows).toEqual([]);
});

test('more groups than fit in memory at once are merged to one row each', async () => {
  const groups = 520_000;
  const lines = Array.from({ length: groups + 50_000 }, (_, index) => `{"k":${index % groups}}`);
  const sql = 'SELECT k, count(*) AS n FROM flow GROUP BY k HAVING n > 1';
  const { rows } = await runQuery(sql, lines, { batchSize: 10_000 });
  expect(rows).toHaveLength(50_000);
  expect(rows.every(({ k, n }) => k < 50_000 && n === 2)).toBe(true);
});

test("a plain aggregate without an alias has DataFusion's name", async () => {
  const sql = 'SELECT count(*), sum(v), avg(flow.v), count(DISTINCT v) FROM flow';
  expect((await runQuery(sql, ['{"v":1}', '{"v":2}'])).lines).toEqual([
    '{"count(*)":2,"sum(flow.v)":3,"avg(flow.v)":1.5,"count(DISTINCT flow.v)":2}',
  ]);
});
