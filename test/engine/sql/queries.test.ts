import { DuckDBInstance } from '@duckdb/node-api';
import { expect, test, vi } from 'vitest';
import * as generation from '../../../src/engine/batch/generate.js';
import { SIMPLE_CASE } from '../../../src/engine/sql/compile/runtime/texts.js';
import { Session } from '../../../src/engine/sql/duckdb/session.js';
import { Query } from '../../../src/engine/sql/query.js';
import { runQuery } from '../../support/engine.js';

/** The same query compiled, left to DuckDB, nested in two ways, and run over all rows. */
function everyPath(items: string, rest = '') {
  return [
    `SELECT ${items} FROM flow ${rest}`,
    `SELECT ${items} FROM flow ${rest ? `${rest} AND` : 'WHERE'} random() >= 0`,
    `WITH rows AS (SELECT ${items} FROM flow ${rest}) SELECT * FROM rows`,
    `SELECT * FROM (SELECT ${items} FROM flow ${rest}) WHERE (SELECT true)`,
    `SELECT ${items} FROM flow ${rest} LIMIT 1000`,
  ];
}

test.each(everyPath('id, late, user.name, user.tags[2] AS tag'))(
  'absent is NULL and late is kept: %s',
  async (sql) => {
    const lines = [
      '{"id":1,"user":{"tags":[]}}',
      '{"id":2,"user":{"name":"Ada","tags":["x","y"]},"late":true}',
      '{"id":3}',
    ];
    expect((await runQuery(sql, lines, { batchSize: 1 })).rows).toEqual([
      { id: 1, late: null, name: null, tag: null },
      { id: 2, late: true, name: 'Ada', tag: 'y' },
      { id: 3, late: null, name: null, tag: null },
    ]);
  },
);

test.each(everyPath('id, 10 // CAST(v AS INTEGER) AS share'))(
  'a failing record spoils no other: %s',
  async (sql) => {
    const lines = ['5', '0', '2', 'x1', '1'].map((v, id) => `{"id":${id}, "v":"${v}"}`);
    const { rows, rejected } = await runQuery(sql, lines);
    expect(rows).toEqual([
      { id: 0, share: 2 },
      { id: 2, share: 5 },
      { id: 4, share: 10 },
    ]);
    expect(rejected).toEqual([
      { record: lines[1], reason: expect.stringMatching(/division by zero/i) },
      { record: lines[3], reason: expect.stringContaining('x1') },
    ]);
  },
);

test.each(everyPath('"e" AS kind, "E" AS time, USERID AS who'))(
  'names ignore case unless two differ only by it: %s',
  async (sql) => {
    const { rows } = await runQuery(sql, ['{"E":17,"e":"trade","userId":4}']);
    expect(rows).toEqual([{ kind: 'trade', time: 17, who: 4 }]);
  },
);

test.each(everyPath('a + 1 AS next, next * 2 AS twice', 'WHERE next > 1'))(
  'an alias can be used again: %s',
  async (sql) => {
    const { rows, warnings } = await runQuery(sql, ['{"a":0}', '{"a":2}']);
    expect({ rows, warnings }).toEqual({ rows: [{ next: 3, twice: 6 }], warnings: [] });
  },
);

test.each(everyPath('year(epoch_ms(ms)) AS year, contains(s, t) AS has, upper(s) AS s'))(
  'a function of a missing field is NULL: %s',
  async (sql) => {
    const { rows } = await runQuery(sql, ['{"other":1}']);
    expect(rows).toEqual([{ year: null, has: null, s: null }]);
  },
);

test.each(everyPath('temprature'))(
  'a field that no record has is reported once: %s',
  async (sql) => {
    const { warnings } = await runQuery(sql, ['{"temperature":1}', '{"temperature":2}'], {
      batchSize: 1,
    });
    expect(warnings).toEqual([expect.stringMatching(/"temprature".*Did you mean "temperature"/)]);
  },
);

test('many failing records each become a dead letter', async () => {
  const lines = Array.from(
    { length: 3000 },
    (_, id) => `{"id":${id},"day":"${id % 3 ? '31.01.2024' : `bad ${id}`}"}`,
  );
  const { rows, rejected } = await runQuery(
    "SELECT id, strptime(day, '%d.%m.%Y') AS day FROM flow",
    lines,
  );
  expect(rows.map(({ id }) => id)).toEqual([...lines.keys()].filter((id) => id % 3));
  expect(rejected.map(({ record }) => record)).toEqual(lines.filter((_, id) => id % 3 === 0));
});

test('each record is bound to its own types', async () => {
  const lines = ['{"v":7}', '{"v":7.5}', '{"v":"7"}', '{"v":null}'];
  const { lines: rows, rejected } = await runQuery(
    'SELECT v / 2 AS half, v // 2 AS whole, v * 1.1 AS more FROM flow',
    lines,
  );
  expect(rows).toEqual([
    '{"half":3.5,"whole":3,"more":7.7}',
    '{"half":3.75,"whole":3.75,"more":8.25}',
    '{"half":null,"whole":null,"more":null}',
  ]);
  expect(rejected).toEqual([{ record: lines[2], reason: expect.stringContaining('VARCHAR') }]);
});

test('optional fields do not multiply the work of binding', async () => {
  const names = Array.from({ length: 12 }, (_, index) => `f${index}`);
  const lines = Array.from({ length: 4096 }, (_, bits) =>
    JSON.stringify(
      Object.fromEntries(names.filter((_name, bit) => (bits >> bit) & 1).map((name) => [name, 1])),
    ),
  );
  const bind = vi.spyOn(Session.prototype, 'bind');
  const { rows } = await runQuery(
    `SELECT ${names.map((name) => `coalesce(${name}, 0) AS ${name}`).join()} FROM flow`,
    lines,
  );
  expect(
    rows.map((row) => names.reduce((bits, name, bit) => bits | (row[name] << bit), 0)),
  ).toEqual([...lines.keys()]);
  expect(bind.mock.calls.length).toBeLessThan(30);
  bind.mockRestore();
});

test("a star keeps each record's own members, less those excluded or replaced", async () => {
  const lines = [
    '{ "a": 1.50, "Secret": 1, "n": [1, {"b": " x "}] }',
    '{"name":"Al","z":1e3}',
    '{}',
  ];
  const { lines: rows } = await runQuery(
    'SELECT * EXCLUDE (secret), lower(name) AS name FROM flow',
    lines,
  );
  expect(rows).toEqual([
    '{"a":1.50,"n":[1,{"b":" x "}],"name":null}',
    '{"z":1e3,"name":"al"}',
    '{"name":null}',
  ]);
});

test.each([
  [
    'WITH a AS (SELECT id, v * 2 AS w, u FROM flow WHERE id > 1) SELECT a.id, u.x, w + 1 AS v FROM a WHERE w < 9',
    'simple',
  ],
  [
    'WITH a AS (SELECT *, v + 1 AS w FROM flow), b AS (SELECT * EXCLUDE (u) FROM a WHERE w > 2) SELECT * FROM b',
    'simple',
  ],
  [
    'SELECT k, sum(w) AS v FROM (SELECT id % 2 AS k, v + 1 AS w FROM flow) GROUP BY k ORDER BY v',
    'aggregate',
  ],
  ['SELECT id AS v FROM (SELECT id FROM flow WHERE v IS NULL)', 'chain'],
  ['SELECT r = r AS same FROM (SELECT random() AS r FROM flow)', 'chain'],
  ['SELECT k, count(*) AS n FROM (SELECT 2 AS k FROM flow) GROUP BY k', 'general'],
])('%s is folded only where that keeps its meaning', async (sql, shape) => {
  const lines = [
    '{"id":1,"v":1,"u":{"x":1}}',
    '{"id":2,"v":4,"u":{"x":5}}',
    '{"id":3,"v":7,"u":{"x":6}}',
    '{"id":4,"u":{"x":7}}',
  ];
  const query = await Query.open({ query: sql, tableName: 'flow', integerDivision: false });
  await query.close();
  expect(query.shape.shape).toBe(shape);
  const connection = await (await DuckDBInstance.create()).connect();
  const record = `from_json(unnest([${lines.map((line) => `'${line}'`).join()}]), '{"id":"INT","v":"INT","u":{"x":"INT"}}')`;
  await connection.run(`CREATE TABLE flow AS SELECT unnest(r) FROM (SELECT ${record} AS r)`);
  const expected = await connection.runAndReadAll(`SELECT to_json(result) FROM (${sql}) AS result`);
  connection.closeSync();
  expect((await runQuery(sql, lines)).lines).toEqual(expected.getRows().flat());
});

test('unnest gives several rows for a record, in order', async () => {
  const lines = [
    '{"id":1,"items":[{"n":1},{"n":2}]}',
    '{"id":2,"items":[]}',
    '{"id":3,"items":[{"n":2.5}]}',
    '{"id":4,"items":[{"n":3}]}',
  ];
  const { rows } = await runQuery(
    'SELECT id, item.n FROM (SELECT id, unnest(items) AS item FROM flow)',
    lines,
  );
  expect(rows).toEqual([
    { id: 1, n: 1 },
    { id: 1, n: 2 },
    { id: 3, n: 2.5 },
    { id: 4, n: 3 },
  ]);
});

test('joins, windows and set operations see the whole input', async () => {
  const sql = `SELECT name, sum(v) OVER (ORDER BY v) AS running FROM flow JOIN (VALUES (1, 'one'), (2, 'two')) AS t(k, name) ON v = k
    UNION ALL SELECT 'all', count(*) FROM flow ORDER BY running, name`;
  const { rows } = await runQuery(sql, ['{"v":2}', '{"v":1}', '{"v":9}', '{"v":9}'], {
    batchSize: 1,
  });
  expect(rows).toEqual([
    { name: 'one', running: 1 },
    { name: 'two', running: 3 },
    { name: 'all', running: 4 },
  ]);
});

test("DuckDB's types are written as JSON", async () => {
  const values = {
    '1.1::FLOAT': '1.1',
    "'infinity'::DOUBLE + random()": 'null',
    "'123456789012345678901234.5'::DECIMAL(38,2)": '123456789012345678901234.50',
    '18446744073709551615::UBIGINT': '18446744073709551615',
    "'\\xAB\\x01'::BLOB": '"ab01"',
    "TIMESTAMP_NS '2024-01-02 03:04:05.123456789'": '"2024-01-02T03:04:05.123456789"',
    "TIMESTAMPTZ '2024-01-02 03:04:05+01'": '"2024-01-02T02:04:05Z"',
    "TIME '10:00:01'": '"10:00:01"',
    'INTERVAL 90 MINUTE': '"01:30:00"',
    "{a: [1, NULL], b: {c: DATE '2024-01-02'}}": '{"a":[1,null],"b":{"c":"2024-01-02"}}',
    "MAP {1: 'a string of more than twelve bytes'}": '{"1":"a string of more than twelve bytes"}',
    '[1, 2]::INTEGER[2]': '[1,2]',
    '\'{"k": [1,\n 2]}\'::JSON': '{"k":[1,2]}',
    "'b'::ENUM('a', 'b')": '"b"',
  };
  const items = Object.keys(values).map((sql, index) => `${sql} AS c${index}`);
  const { lines } = await runQuery(`SELECT ${items.join(', ')} FROM flow`, ['{}']);
  expect(lines).toEqual([
    `{${Object.values(values)
      .map((json, index) => `"c${index}":${json}`)
      .join(',')}}`,
  ]);
});

test('now() is the time of the record and not of the plan', async () => {
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.UTC(2031, 4, 6, 7));
  const { rows } = await runQuery(
    'SELECT now() AS a, current_timestamp AS b, current_date AS c FROM flow',
    ['{}'],
  );
  clock.mockRestore();
  expect(rows).toEqual([{ a: '2031-05-06T07:00:00Z', b: '2031-05-06T07:00:00Z', c: '2031-05-06' }]);
});

test('generated code holds no text from a query or a record', async () => {
  const sources = vi.spyOn(generation, 'generateFunction');
  const key = 'MARK");process.exit();//';
  const lines = Array.from({ length: 500 }, () => JSON.stringify({ [key]: 'MARK', MARKED: 1 }));
  const column = `"${key.replaceAll('"', '""')}"`;
  const { rows } = await runQuery(
    `SELECT ${column} || 'MARK' AS "MARK\`" FROM flow WHERE ${column} = 'MARK'`,
    lines,
  );
  expect(rows[499]).toEqual({ 'MARK`': 'MARKMARK' });
  expect(sources.mock.calls.map(([name]) => name)).toEqual(
    expect.arrayContaining(['object-decoder', 'expression', 'row']),
  );
  expect(sources.mock.calls.filter(([, source]) => source.includes('MARK'))).toEqual([]);
  sources.mockRestore();
});

test('kernels change the case of only those letters on which they agree with DuckDB', async () => {
  const letters = Array.from({ length: 0x20000 - 1 }, (_, code) =>
    String.fromCodePoint(code + 1),
  ).filter((letter) => SIMPLE_CASE.test(letter));
  const connection = await (await DuckDBInstance.create()).connect();
  const result = await connection.runAndReadAll('SELECT upper($1), lower($1)', [letters.join(' ')]);
  const [upper, lower] = (result.getRows()[0] as string[]).map((text) =>
    Array.from(text).filter((_, index) => index % 2 === 0),
  );
  connection.closeSync();
  const differing = letters.filter(
    (letter, index) =>
      letter.toUpperCase() !== upper![index] || letter.toLowerCase() !== lower![index],
  );
  expect(differing).toEqual([]);
});

test.each([
  ['SELECT 1; SELECT 2', 'exactly one SELECT'],
  ["COPY flow TO 'out.csv'", 'exactly one SELECT'],
  ['SET threads = 1', 'exactly one SELECT'],
  ["SELECT * FROM 'data.csv'", 'no table "data.csv"'],
  ["SELECT * FROM read_text('notes.txt')", 'cannot read from read_text'],
  ['SELECT * FROM information_schema.tables', 'no table'],
  ['SELECT uper(name) FROM flow', 'Did you mean "upper"'],
  ['SELECT upper(a, b) FROM flow', 'No function matches'],
  ['SELECT CAST(a AS INTEGR) FROM flow', 'INTEGR'],
  ['SELECT a, count(*) FROM flow', 'GROUP BY'],
  ['SELECT $1', 'parameters'],
])('%s is refused before any record is read', async (sql, cause) => {
  await expect(runQuery(sql, [])).rejects.toThrow(cause);
});

test.each([
  ["nvl(nothing, 'x') || nvl2(n, 'y', 'z')", 'xy'],
  ['[signum(-n), CAST(iszero(n) AS INTEGER), nanvl(sqrt(-n), 4)]', [-1, 0, 4]],
  ["btrim(s, 'hd') || initcap(s)", 'ello worlHello World'],
  ["[find_in_set('b', 'a,b'), regexp_count(s, 'l+')]", [2, 2]],
  ["[substr_index('a.b.c', '.', 2), substr_index('a.b.c', '.', -1)]", ['a.b', 'c']],
  ["regexp_like(s, 'WORLD', 'i')", true],
  [
    "[regexp_match(s, '(h.)l+(o)'), regexp_match(s, 'w.r'), regexp_match(s, 'z')]",
    [['he', 'o'], ['wor'], null],
  ],
  ["date_bin(INTERVAL '15 minutes', stamp)", '2024-05-06T07:00:00'],
  [
    '[from_unixtime(n), to_timestamp_seconds(n), to_timestamp_millis(n * 1000), to_timestamp_micros(3000000)]',
    Array(4).fill('1970-01-01T00:00:03'),
  ],
  ['[to_timestamp(n), to_timestamp(stamp)]', ['1970-01-01T00:00:03Z', '2024-05-06T07:08:09Z']],
  ['to_timestamp_nanos(n)', '1970-01-01T00:00:00.000000003'],
  ['to_unixtime(stamp)', 1714979289],
  ["to_char(to_date('06/05/2024', '%d/%m/%Y'), '%Y-%m')", '2024-05'],
  [
    "[encode(s, 'hex'), encode(digest('', 'md5'), 'base64')]",
    ['68656c6c6f20776f726c64', '1B2M2Y8AsgTpgAmY7PhCfg'],
  ],
  ["CAST(decode('aGk', 'base64') AS VARCHAR)", 'hi'],
  [
    "array_join(array_remove_all(make_array(1, n, 1), 1), '-') || array_element(make_array('p'), 1)",
    '3p',
  ],
  ["named_struct('a', n, 'b', array_empty(make_array(1)))", { a: 3, b: false }],
  [
    "[json_get_str(j, 'a', 1, 'k'), json_get_str(j, 'a', 0), json_as_text(j, 'a', 0), json_get_json(j, 'a', 1)]",
    ['v', null, '7', '{"k":"v"}'],
  ],
  [
    "[json_get_int(j, 'a', 0), json_length(j, 'a'), json_length(j), json_get_int(s, 'a')]",
    [7, 2, 2, null],
  ],
  [
    "[json_get_bool(j, 'x/y'), json_contains(j, 'a', 5), json_get_float(j, 'a', 0) = 7]",
    [true, false, true],
  ],
  ["json_get(j, 'a')", [7, { k: 'v' }]],
  ['[var(n), approx_distinct(n), first_value(n)]', [null, 1, 3]],
  ['s.upper()', 'HELLO WORLD'],
])('%s works', async (expression, expected) => {
  const record = {
    n: 3,
    s: 'hello world',
    nothing: null,
    stamp: '2024-05-06T07:08:09Z',
    j: '{"a":[7,{"k":"v"}],"x/y":true}',
  };
  const { rows, rejected } = await runQuery(`SELECT ${expression} AS result FROM flow`, [
    JSON.stringify(record),
  ]);
  expect({ rows, rejected }).toEqual({ rows: [{ result: expected }], rejected: [] });
});
