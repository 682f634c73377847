import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { file, parseLines, sql, STDOUT, streamOf, Workspace } from '../../support/pipelines.js';
import { eventually } from '../../support/store.js';

const STDIN = { type: 'stdin' };
const DECODE = { type: 'json_to_arrow' };
const memory = (...messages: string[]) => ({ type: 'memory', messages });

test('bad records become dead letters, byte for byte and with their place, and the rest flow', async () => {
  const notUtf8 = Buffer.from('{"v":"\xff"}', 'latin1');
  const deep = `{"v":${'['.repeat(300)}${']'.repeat(300)}}`;
  const lines = [
    '{"v":1}',
    '',
    '{"v": 2,}',
    '[1]',
    ' {"v":"x"} ',
    notUtf8,
    deep,
    '{"v":0}',
    '{"v":4}',
  ];
  const space = new Workspace({
    'in.jsonl': Buffer.concat(lines.flatMap((line) => [Buffer.from(line), Buffer.from('\r\n')])),
  });
  const queries = ['SELECT v * 2 AS twice FROM flow', 'SELECT 8 // twice AS share FROM flow'];
  const { code, stdout, stderr } = await space.run(streamOf(file('in.jsonl'), queries.map(sql)));

  expect({ code, stdout }).toEqual({ code: 3, stdout: '{"share":4}\n{"share":1}\n' });
  expect(stderr).toContain('6 dead letters to arkline-data/dead-letters/stream-0.jsonl');
  const letter = (
    line_number: number,
    reason: string,
    content: object = { record: lines[line_number - 1] },
  ) => ({
    version: 1,
    time: expect.any(String),
    stream: 'stream-0',
    source: 'in.jsonl',
    line_number,
    reason: expect.stringContaining(reason),
    ...content,
  });
  expect(space.deadLetters()).toEqual([
    letter(3, 'expected a key'),
    letter(4, 'not an array'),
    letter(5, 'VARCHAR'),
    letter(6, 'UTF-8', { record_base64: notUtf8.toString('base64') }),
    letter(7, 'nested more than 256 deep'),
    letter(8, 'division by zero'),
  ]);
  expect(statSync(space.path('arkline-data/dead-letters/stream-0.jsonl')).mode & 0o777).toBe(0o600);
});

test('a record of 20 MiB flows, and one of 40 MiB is refused', async () => {
  const record = (mebibytes: number) => `{"text":"${'x'.repeat(mebibytes * 2 ** 20)}"}\n`;
  const space = new Workspace({ 'in.jsonl': `${record(20)}${record(40)}{"text":"end"}\nbad\n` });
  const { code, stdout } = await space.run(
    streamOf(file('in.jsonl'), [sql('SELECT length(text) AS n FROM flow')]),
  );
  expect({ code, rows: parseLines(stdout) }).toEqual({
    code: 3,
    rows: [{ n: 20 * 2 ** 20 }, { n: 3 }],
  });
  expect(space.deadLetters()).toMatchObject([
    { line_number: 2, reason: 'the record is larger than 32 MiB', full_size: 40 * 2 ** 20 + 11 },
    { line_number: 4, record: 'bad' },
  ]);
});

test('error_output takes the dead letters, and a message may hold several records', async () => {
  const space = new Workspace();
  const input = memory('{"v":1}\nnot json\n{"v":2}', '{\n  "v": 3\n}', '');
  const { code, stdout } = await space.run(
    streamOf(input, [DECODE], STDOUT, { error_output: file('errors.jsonl') }),
  );
  expect({ code, stdout }).toEqual({ code: 3, stdout: '{"v":1}\n{"v":2}\n{"v":3}\n' });
  expect(parseLines(space.read('errors.jsonl'))).toMatchObject([
    { record: 'not json', source: 'memory', record_number: 1 },
  ]);
  expect(space.deadLetters()).toEqual([]);
});

test('a record that fails a whole-input query is found, with its place, after the input has ended', async () => {
  const lines = Array.from(
    { length: 150_000 },
    (_, id) => `{"v":"${id === 140_000 ? '1x' : 1}","padding":"${'.'.repeat(60)}"}`,
  );
  const space = new Workspace({ 'in.jsonl': lines.join('\n') });
  const { stdout } = await space.run(
    streamOf(file('in.jsonl'), [
      sql('SELECT count(*) AS n, median(CAST(v AS INT)) AS m FROM flow'),
    ]),
  );
  expect(parseLines(stdout)).toEqual([{ n: 149_999, m: 1 }]);
  expect(space.deadLetters()).toMatchObject([{ line_number: 140_001, record: lines[140_000] }]);
});

test('on several threads, rows and dead letters keep their order', async () => {
  const count = 1_500_000;
  const lines = Array.from({ length: count }, (_, id) =>
    id % 100_000 === 7 ? 'bad' : `{"id":${id},"text":"abcdefgh"}`,
  );
  const space = new Workspace();
  // Hashing keeps the main thread busy for long enough that it starts a worker.
  const query = sql("SELECT id FROM flow WHERE sha256(repeat(text, 64)) <> ''");
  const input = { ...STDIN, codec: { type: 'json' } };
  const { code, stdout } = await space.run(streamOf(input, [query]), { stdin: lines.join('\n') });
  expect(code).toBe(3);
  expect(
    stdout ===
      lines
        .filter((line) => line !== 'bad')
        .map((line) => `${line.split(',')[0]}}\n`)
        .join(''),
  ).toBe(true);
  expect(space.deadLetters().map(({ line_number }) => line_number)).toEqual(
    Array.from({ length: 15 }, (_, n) => n * 100_000 + 8),
  );
});

test('an output that is not read holds the input back', async () => {
  const { child, done } = new Workspace().start(streamOf(STDIN), { stdin: null });
  child.stdout.pause();
  const megabyte = `${'x'.repeat(1023)}\n`.repeat(1024);
  let accepted = 0;
  for (; accepted < 200; accepted++) {
    if (child.stdin.write(megabyte)) continue;
    if ((await Promise.race([once(child.stdin, 'drain'), sleep(2000, 'stalled')])) === 'stalled')
      break;
  }
  child.stdin.end();
  child.stdout.resume();
  const { code, stdout } = await done;
  expect(accepted).toBeLessThan(50);
  expect({ code, size: stdout.length }).toEqual({
    code: 0,
    size: (accepted + 1) * megabyte.length,
  });
});

test('a line from stdin comes out without waiting for more, and SIGINT ends the run cleanly', async () => {
  const { child, output, done } = new Workspace().start(
    streamOf(STDIN, [DECODE, sql('SELECT v + 1 AS v FROM flow')]),
    { stdin: null },
  );
  child.stdin.write('{"v":1}\n');
  await eventually(() => expect(output.stdout).toBe('{"v":2}\n'));
  child.kill('SIGINT');
  expect((await done).code).toBe(0);
});

test('an endless stream drains on SIGTERM, and publishes what it has read', async () => {
  const space = new Workspace();
  const input = { type: 'generate', context: '{"v":1}', interval: '1ns' };
  const output = { ...file('out/rows.jsonl'), rolling: { max_bytes: 1_000_000 } };
  const { child, done } = space.start(streamOf(input, [], output));
  const published = () => readdirSync(space.path('out')).filter((name) => name.startsWith('rows-'));
  await eventually(() => expect(published().length).toBeGreaterThan(1));
  child.kill('SIGTERM');
  const { code, stderr } = await done;
  const rows = published().reduce((sum, name) => sum + space.read(`out/${name}`).length / 8, 0);
  expect({ code, files: readdirSync(space.path('out')) }).toEqual({ code: 0, files: published() });
  expect(stderr).toContain(`read ${rows.toLocaleString('en-US')} messages`);
});

test('on an unbounded input an aggregate sees each batch as the input made it', async () => {
  const input = { type: 'generate', context: '{"v":2}', interval: '1ns', batch_size: 3, count: 7 };
  const { stdout, stderr } = await new Workspace().run(
    streamOf(input, [DECODE, sql('SELECT sum(v) AS total FROM flow')]),
  );
  expect(stdout).toBe('{"total":6}\n{"total":6}\n');
  expect(stderr).toContain('not the last 1');
});

test('without JSON, a query sees each message as __value__', async () => {
  const query = sql("SELECT * FROM flow WHERE CAST(__value__ AS STRING) LIKE '%é%'");
  const { stdout } = await new Workspace().run(streamOf(STDIN, [query]), {
    stdin: '\ufeffcafé "noir"\r\ntea\r\nthé',
  });
  expect(stdout).toBe('café "noir"\nthé\n');
});

test('the JSON processors choose, type and unwrap fields', async () => {
  const inner = JSON.stringify({
    at: '2024-05-06 07:08',
    price: '1.5',
    gone: 1,
    tags: { a: null, b: [null] },
    none: null,
  });
  const processors = [
    DECODE,
    {
      ...DECODE,
      value_field: 'body',
      fields_to_include: ['at', 'price', 'tags', 'none'],
      schema: { at: 'TIMESTAMP', price: 'DECIMAL(6,2)' },
    },
    {
      ...sql('SELECT *, hour("at") / 2 AS half, price * 3 AS total FROM rows'),
      table_name: 'rows',
      integer_division: true,
    },
    {
      type: 'arrow_to_json',
      omit_nulls: true,
      fields_to_include: ['at', 'tags', 'none', 'half', 'total', 'gone'],
    },
  ];
  const space = new Workspace();
  const messages = [inner, '{"at":"never"}'].map((body) => JSON.stringify({ body }));
  const { stdout } = await space.run(streamOf(memory(...messages), processors));
  expect(stdout).toBe('{"at":"2024-05-06T07:08:00","tags":{"b":[null]},"half":3,"total":4.50}\n');
  expect(space.deadLetters()).toMatchObject([{ record: messages[1], record_number: 2 }]);
});

test('a stream that fails does not stop another, and the run exits with 1', async () => {
  const { code, stdout, stderr } = await new Workspace().run([
    streamOf(file('missing.jsonl')),
    streamOf(memory('hello')),
  ]);
  expect({ code, stdout }).toEqual({ code: 1, stdout: 'hello\n' });
  expect(stderr).toContain('error: stream-0: There is no file missing.jsonl');
});
