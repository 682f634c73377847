import { execFileSync } from 'node:child_process';
import { lstatSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { DuckDBInstance } from '@duckdb/node-api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { forEachMessage } from '../../../src/engine/batch/batch.js';
import { LineSplitter } from '../../../src/engine/files/line-splitter.js';
import { ValueSplitter } from '../../../src/engine/files/value-splitter.js';
import { file, parseLines, sql, streamOf, Workspace } from '../../support/pipelines.js';
import { eventually } from '../../support/store.js';

const ROWS = [
  { city: 'Köln', v: 1.5, day: '2024-01-02' },
  { city: 'a, "b"', v: -2.25, day: '2024-01-03' },
];
const LINES = ROWS.map((row) => `${JSON.stringify(row)}\n`).join('');
const CSV = 'city,v,day\nKöln,1.5,2024-01-02\n"a, ""b""",-2.25,2024-01-03\n';
const windows = (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`;

async function duckdb(query: string) {
  const connection = await (await DuckDBInstance.create()).connect();
  const rows = (await connection.runAndReadAll(query)).getRowsJson();
  connection.closeSync();
  return rows;
}

test('a file as people save it reads as the clean one does', async () => {
  const files = {
    'clean.jsonl': LINES,
    'windows.jsonl': windows(LINES),
    'blank-lines.jsonl': `\n${LINES.replaceAll('\n', '\n \n')}`,
    'no-final-newline.ndjson': LINES.trimEnd(),
    'spaced.jsonl': LINES.replaceAll('":', '": ').replaceAll(',"', ', "'),
    'array.json': JSON.stringify(ROWS),
    'indented-array.json': windows(JSON.stringify(ROWS, undefined, 2)),
    'indented-objects.json': ROWS.map((row) => JSON.stringify(row, undefined, 2)).join('\n'),
    'packed.jsonl.gz': gzipSync(LINES),
    'clean.csv': CSV,
    'windows.CSV': windows(CSV),
    'blank-lines.csv': CSV.replaceAll('\n', '\n\n'),
    'no-final-newline.csv': CSV.trimEnd(),
    'semicolons.csv': 'city;v;day\nKöln;1.5;2024-01-02\n"a, ""b""";-2.25;2024-01-03\n',
    'decimal-commas.csv': 'city;v;day\nKöln;1,5;2024-01-02\n"a, ""b""";-2,25;2024-01-03\n',
    'tabs.tsv': 'city\tv\tday\nKöln\t1.5\t2024-01-02\n"a, ""b"""\t-2.25\t2024-01-03\n',
    'odd [1]*.csv.gz': gzipSync(CSV),
  };
  const names = Object.keys(files);
  const space = new Workspace(files);
  const { code, stderr } = await space.run(
    names.map((name, index) => streamOf(file(name), [], file(`out/${index}.jsonl`))),
  );
  expect(code, stderr).toBe(0);
  const read = names.map((name, index) => [name, space.read(`out/${index}.jsonl`)]);
  expect(read).toEqual(names.map((name) => [name, LINES]));
});

test('messages do not depend on where chunks end', () => {
  const values = fc.array(
    fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 3 }),
    { minLength: 1 },
  );
  const property = fc.property(
    values,
    fc.integer({ min: 1, max: 40 }),
    fc.boolean(),
    (records, size, isArray) => {
      const text = isArray
        ? JSON.stringify(records, undefined, size % 3)
        : records.map((row) => JSON.stringify(row)).join('\r\n');
      const splitter = isArray ? new ValueSplitter() : new LineSplitter('bytes');
      const bytes = Buffer.from(text);
      const parts = [];
      for (let start = 0; start < bytes.length; start += size)
        parts.push(...splitter.take(bytes.subarray(start, start + size)));
      const messages: string[] = [];
      for (const part of [...parts, ...splitter.end()]) {
        if ('bytes' in part)
          forEachMessage(part, (start, end) =>
            messages.push(part.bytes.toString('utf8', start, end)),
          );
      }
      const compact = isArray
        ? messages.map((message) => JSON.stringify(JSON.parse(message)))
        : messages;
      expect(compact).toEqual(records.map((row) => JSON.stringify(row)));
    },
  );
  fc.assert(property, { seed: 20270102, numRuns: 500 });
});

test('a glob is read in order as one input, and each file counts its own lines', async () => {
  const space = new Workspace({
    'in/b.jsonl': '{"v":2}\nbad\n',
    'in/a.jsonl': '{"v":1}\n',
    'in/c.txt': '{"v":9}\n',
  });
  const input = {
    type: 'file',
    input_type: { type: 'json', path: 'in/*.jsonl' },
    query: { query: 'SELECT v FROM t', table: 't' },
  };
  const { stdout } = await space.run(streamOf(input, [sql('SELECT list(v) AS seen FROM flow')]));
  expect(stdout).toBe('{"seen":[1,2]}\n');
  expect(space.deadLetters()).toMatchObject([{ source: 'in/b.jsonl', line_number: 2 }]);
});

test('in CSV, a late fraction is kept, a code stays text, and bad lines spoil no others', async () => {
  const rows = Array.from({ length: 30_000 }, () => '01234,1');
  const space = new Workspace({
    'in.csv': ['zip,v', '01234,n/a', ...rows, '01234,2.5', '01234,1,extra', '"#5",1'].join('\n'),
  });
  const { code, stdout } = await space.run(
    streamOf(file('in.csv'), [sql('SELECT zip, sum(v) AS total FROM flow GROUP BY zip')]),
  );
  expect({ code, rows: parseLines(stdout) }).toEqual({
    code: 3,
    rows: [
      { zip: '01234', total: 30_002.5 },
      { zip: '#5', total: 1 },
    ],
  });
  expect(space.deadLetters()).toMatchObject([
    { record_number: 1, record: '{"zip":"01234","v":"n/a"}' },
    { line_number: 30_004, record: '01234,1,extra' },
  ]);
});

test.each([
  ['cut.jsonl.gz', gzipSync(LINES.repeat(1000)).subarray(0, -12), 'unexpected end of file'],
  ['cut.csv.gz', gzipSync(CSV).subarray(0, -12), 'unexpected end of file'],
  ['cut.json', JSON.stringify(ROWS).slice(0, -1), 'ends inside its JSON array'],
  ['cut.parquet', 'PAR1 and no more of it', 'cut.parquet'],
  ['wide.jsonl', Buffer.from(`\ufeff${LINES}`, 'utf16le'), 'UTF-16'],
])('%s fails the run and leaves the earlier output as it was', async (name, content, cause) => {
  const space = new Workspace({ [name]: content, 'out/rows.jsonl': 'earlier\n' });
  const { code, stderr } = await space.run(streamOf(file(name), [], file('out/rows.jsonl')));
  expect({ code, stderr }).toEqual({
    code: 1,
    stderr: expect.stringMatching(`^error: .*${cause}.*\n$`),
  });
  expect([readdirSync(space.path('out')), space.read('out/rows.jsonl')]).toEqual([
    ['rows.jsonl'],
    'earlier\n',
  ]);
});

test('a bounded run that is stopped publishes no partial result', async () => {
  const space = new Workspace();
  execFileSync('mkfifo', [space.path('in.jsonl')]);
  const { child, output, done } = space.start(
    streamOf(file('in.jsonl'), [sql('SELECT count(*) FROM flow')], file('out/n.jsonl')),
  );
  const pipe = await open(space.path('in.jsonl'), 'w');
  await pipe.write(`${LINES.repeat(100)}bad\n`);
  await eventually(() => expect(output.stderr).toContain('dead letter'));
  child.kill('SIGINT');
  await eventually(() => expect(pipe.write(LINES)).rejects.toThrow('EPIPE'));
  await pipe.close();
  expect(await done).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Stopped before the end'),
  });
  expect(readdirSync(space.path('out'))).toEqual([]);
});

test('Parquet keeps its types and values through a pipeline', async () => {
  const space = new Workspace();
  const source = `SELECT 9007199254740993 + n AS id, 'NaN'::DOUBLE AS nan, 1.1::FLOAT AS single, n::SMALLINT AS small,
    12345678901234567890.123456789::DECIMAL(38,9) AS exact, TIMESTAMP_NS '2024-01-02 03:04:05.123456789' AS fine,
    TIMESTAMPTZ '2024-01-02 03:04:05Z' AS zoned, DATE '2024-02-29' AS day, '\\x00\\xFF'::BLOB AS bytes, NULL::INTEGER AS nothing,
    {a: [1, NULL], t: TIMESTAMP '2020-01-01'} AS nested, MAP {'k': 1} AS map, uuid '00000000-0000-4000-8000-000000000001' AS u
    FROM range(3) AS t(n)`;
  const [input, output] = [space.path('in.parquet'), space.path('out.parquet')];
  await duckdb(`COPY (${source}) TO '${input}'`);
  const query = sql('SELECT * FROM flow WHERE isnan(nan) AND year(nested.t) = 2020 AND exact > 0');
  const { stdout } = await space.run([
    streamOf(file(input), [query], file(output)),
    streamOf(file(input), [sql('SELECT nan, exact + 1 AS more, bytes FROM flow LIMIT 1')]),
  ]);
  expect(await duckdb(`DESCRIBE FROM '${output}'`)).toEqual(
    await duckdb(`DESCRIBE FROM '${input}'`),
  );
  expect(await duckdb(`FROM '${output}'`)).toEqual(await duckdb(`FROM '${input}'`));
  expect(stdout).toBe('{"nan":null,"more":12345678901234567891.123456789,"bytes":"00ff"}\n');
});

test('CSV has a column for every field, keeps text from becoming a formula, and has a header when empty', async () => {
  const records = [
    { a: 1, text: '=1+1' },
    { a: 2.5, text: '-5 or +1 (555) 12', late: { x: [1] } },
    { text: '@SUM(A1)' },
  ];
  const space = new Workspace({ 'in.json': JSON.stringify(records) });
  await space.run([
    streamOf(file('in.json'), [], file('all.csv.gz')),
    streamOf(file('in.json'), [sql('SELECT text FROM flow WHERE a = 1')], {
      ...file('raw.csv'),
      escape_formulas: false,
    }),
    streamOf(file('in.json'), [sql('SELECT a, text FROM flow WHERE a > 9')], file('none.tsv')),
  ]);
  expect(gunzipSync(readFileSync(space.path('all.csv.gz'))).toString()).toBe(
    `a,text,late\n1.0,'=1+1,\n2.5,-5 or +1 (555) 12,"{""x"":[1]}"\n,'@SUM(A1),\n`,
  );
  expect([space.read('raw.csv'), space.read('none.tsv')]).toEqual(['text\n=1+1\n', 'a\ttext\n']);
});

test('a bounded run replaces its file, even its own input, and an unbounded one appends', async () => {
  const space = new Workspace({ 'data.jsonl': '{"v":1}\n', 'log.jsonl': '{"cut' });
  symlinkSync('data.jsonl', space.path('link.jsonl'));
  await space.run([
    streamOf(file('data.jsonl'), [sql('SELECT v + 1 AS v FROM flow')], file('link.jsonl')),
    streamOf({ type: 'memory', messages: ['{"v":3}'] }, [], file('log.jsonl')),
  ]);
  expect([space.read('data.jsonl'), space.read('log.jsonl')]).toEqual([
    '{"v":2}\n',
    '{"cut\n{"v":3}\n',
  ]);
  expect(lstatSync(space.path('link.jsonl')).isSymbolicLink()).toBe(true);
});
