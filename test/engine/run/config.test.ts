import { describe, expect, test } from 'vitest';
import { COMPONENTS } from '../../../src/engine/components/catalogue.js';
import { parseDuration } from '../../../src/engine/components/options.js';
import { validatePipeline } from '../../../src/engine/config/validate.js';
import { arkline, ROOT } from '../../support/cli.js';
import { file, parseLines, sql, STDOUT, streamOf, Workspace } from '../../support/pipelines.js';

const YAML = `streams:
  - input:
      type: memory
      messages: ['{"v": 2}']
    pipeline:
      processors:
        - type: json_to_arrow
        - type: sql
          query: |
            SELECT v * 2 AS twice
            FROM flow
    output:
      type: stdout
`;
const TOML = `[[streams]]
[streams.input]
type = "memory"
messages = ['{"v": 2}']
[[streams.pipeline.processors]]
type = "json_to_arrow"
[[streams.pipeline.processors]]
type = "sql"
query = "SELECT v * 2 AS twice FROM flow"
[streams.output]
type = "stdout"
`;
const MEMORY = { type: 'memory', messages: ['{"v": 2}'] };
const JSON_TEXT = JSON.stringify(
  {
    streams: [
      streamOf(MEMORY, [{ type: 'json_to_arrow' }, sql('SELECT v * 2 AS twice FROM flow')]),
    ],
  },
  undefined,
  '\t',
);

function run(name: string, content: string, env?: Record<string, string>) {
  const { folder } = new Workspace({ [name]: content, 'word.txt': 'from a file\r\n' });
  return arkline(['run', name], { cwd: folder, env });
}

test.each([
  ['p.yaml', YAML],
  ['p.TOML', TOML],
  ['p.json', JSON_TEXT],
])('%s runs, also with CRLF and a byte-order mark', async (name, content) => {
  const { code, stdout } = await run(name, `\ufeff${content.replaceAll('\n', '\r\n')}`);
  expect({ code, stdout }).toEqual({ code: 0, stdout: '{"twice":4}\n' });
});

describe('a broken file names the file, the line and the cause, and exits with 2', () => {
  test.each([
    [
      'p.yaml',
      YAML.replace('messages', 'mesages'),
      /p\.yaml:4: .*unknown key "mesages"\. Did you mean "messages"/,
    ],
    [
      'p.yaml',
      YAML.replace('type: memory', 'type: memroy'),
      /p\.yaml:3: .*unknown input "memroy"\. Did you mean "memory"/,
    ],
    ['p.yaml', YAML.replace('json_to_arrow', 'vrl'), /p\.yaml:7: .*no processor "vrl"/],
    ['p.yaml', YAML.replace('FROM flow', 'FROM flow WHERE WHERE'), /p\.yaml:11: .*syntax error/],
    [
      'p.yaml',
      YAML.replace('        - type: json_to_arrow\n', ''),
      /p\.yaml:8: .*Put a json_to_arrow processor before it/,
    ],
    [
      'p.yaml',
      YAML.replace('    output:\n      type: stdout\n', ''),
      /p\.yaml:2: streams\[0\]\.output: is missing/,
    ],
    ['p.yaml', YAML.replace('    pipeline:', '   pipeline:'), /p\.yaml:5: /],
    ['p.yaml', `${YAML}      type: drop\n`, /p\.yaml:14: .*unique/],
    [
      'p.yaml',
      YAML.replace('processors:', 'thread_num: "2"\n      processors:'),
      /p\.yaml:6: .*whole number from 1, without quotes/,
    ],
    ['p.yaml', YAML.replace('{"v": 2}', '${env:NOT_SET}'), /p\.yaml:4: .*NOT_SET is not set/],
    ['p.yaml', '', /p\.yaml:1: there are no streams/],
    ['p.toml', TOML.replace('query', 'qeury'), /p\.toml:9: .*Did you mean "query"/],
    ['p.toml', TOML.replace('"stdout"', 'stdout'), /p\.toml:11: /],
    ['p.json', JSON_TEXT.replace('"stdout"', 'stdout'), /p\.json:22: /],
    ['p.txt', YAML, /p\.txt: the name must end in/],
  ])('%#: %s', async (name, content, complaint) => {
    expect(await run(name, content)).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(complaint),
    });
  });
});

test('references are expanded once, and the rest is left as written', async () => {
  const message =
    '${env:A} ${env:EMPTY:-b} ${secret:KEY} ${file:word.txt} $${env:A} ${A} ${other:A}';
  const env = { A: '${env:EMPTY}', EMPTY: '', ARKFLOW_SECRET_KEY: 'c' };
  const { stdout } = await run(
    'p.json',
    JSON.stringify({ streams: [streamOf({ type: 'memory', messages: [message] })] }),
    env,
  );
  expect(stdout).toBe('${env:EMPTY} b c from a file ${env:A} ${A} ${other:A}\n');
});

test("every component's example is valid", () => {
  const examples = <T extends { name: string; example: unknown }>(components: T[]) =>
    components.map(({ name, example }) => ({ type: name, ...(example as object) }));
  const streams = [
    ...examples(COMPONENTS.input).map((input) => streamOf(input, examples(COMPONENTS.processor))),
    ...examples(COMPONENTS.output).map((output) => streamOf(MEMORY, [], output)),
    ...examples(COMPONENTS.codec).map((codec) =>
      streamOf({ ...MEMORY, codec }, [], { ...STDOUT, codec }),
    ),
  ];
  expect(validatePipeline({ streams })).toHaveProperty('streams.length', streams.length);
});

test('durations have units, and may have several parts', () => {
  expect(['2h15m', '1s 250ms', '1ns', '3 days'].map(parseDuration)).toEqual([
    8_100_000, 1250, 1e-6, 259_200_000,
  ]);
  expect(['5', '', '1x', '1s and more', '-1s'].map(parseDuration)).toEqual(Array(5).fill(NaN));
});

test('--explain names the path of each query and why, and writes nothing', async () => {
  const space = new Workspace({ 'in.jsonl': '{"name":"a","v":1}\n' });
  const queries = [
    'SELECT name, v / 2 AS v FROM flow',
    'SELECT md5(name) AS name, v FROM flow',
    'SELECT * FROM flow ORDER BY v',
  ];
  const { code, stdout } = await space.run(
    streamOf(file('in.jsonl'), queries.map(sql), file('out/rows.jsonl')),
    { args: ['--explain'] },
  );
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /path: compiled[^]*true division[^]*path: DuckDB[^]*md5\(VARCHAR\)[^]*DuckDB, because it has ORDER BY\n +sees: the whole input/,
  );
  expect(() => space.read('out')).toThrow('ENOENT');
});

test('the example that needs no store runs', async () => {
  const { code, stdout } = await arkline(['run', 'examples/late-flights.yaml'], { cwd: ROOT });
  expect(code).toBe(0);
  expect(parseLines(stdout)[0]).toEqual({
    departure: '2001-02-05T20:02:00',
    route: 'ATL-EWR',
    hours_late: 6.1,
  });
});
