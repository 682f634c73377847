import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { ArkvoryClient } from '../../../src/sdk/index.js';
import { file, parseLines, sql, streamOf, Workspace } from '../../support/pipelines.js';
import { eventually, sha256, sharedStore } from '../../support/store.js';

const store = sharedStore();
const artifact = (path: string, rest: object = {}) => ({
  type: 'artifact',
  ref: `ark://releases/${path}`,
  ...rest,
});
const client = () => new ArkvoryClient(store.url, () => store.recoveryKey);
const env = () => ({ ARKVORY_BASE_URL: store.url, ARKVORY_TOKEN: store.recoveryKey });

function put(path: string, content: string | Buffer) {
  return client().raw.put('releases', path, Buffer.from(content));
}

async function get(path: string) {
  const chunks = [];
  for await (const chunk of (await client().raw.download('releases', path)).body)
    chunks.push(Buffer.from(chunk));
  return Buffer.concat(chunks).toString();
}

async function pathsUnder(prefix: string) {
  const paths = [];
  for await (const { path } of client().inRepository('releases').assets.list(prefix))
    paths.push(path);
  return paths;
}

test('a stored file goes through pipelines as CSV, Parquet and JSON, and the results are published', async () => {
  await put('sales/day 1.csv.gz', gzipSync('shop;sold\na;1\nb;2\na;4\n'));
  const space = new Workspace();
  const first = await space.run(
    streamOf(artifact('sales/day 1.csv.gz'), [], artifact('sales/all.parquet')),
    { env: env() },
  );
  expect(first.stderr).toContain('wrote 3 rows to ark://releases/sales/all.parquet');
  const query = sql('SELECT shop, sum(sold) AS sold FROM flow GROUP BY shop');
  await space.run(streamOf(artifact('sales/all.parquet'), [query], artifact('sales/totals')), {
    env: env(),
  });
  expect(await get('sales/totals')).toBe('{"shop":"a","sold":5}\n{"shop":"b","sold":2}\n');
});

test('a digest pins a revision, and a wrong one publishes nothing', async () => {
  await put('pinned.jsonl', '{"v":1}\n');
  await put('pinned.jsonl', '{"v":2}\n');
  const run = (content: string, path: string) =>
    new Workspace().run(
      streamOf(artifact(`pinned.jsonl@sha256:${sha256(content)}`), [], artifact(path)),
      { env: env() },
    );
  await run('{"v":1}\n', 'from-pin/old.jsonl');
  expect(await run('other', 'from-pin/wrong.jsonl')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no revision of it has the SHA-256'),
  });
  expect([await pathsUnder('from-pin/'), await get('from-pin/old.jsonl')]).toEqual([
    ['from-pin/old.jsonl'],
    '{"v":1}\n',
  ]);
});

test('content that does not match its digest fails the run, and no output appears', async () => {
  const body = '{"v":1}\n'.repeat(300_000);
  const headers = {
    etag: `"sha256:${sha256('other')}"`,
    'x-arkvory-artifact-id': crypto.randomUUID(),
    'content-length': body.length,
  };
  const server = createServer((_request, response) =>
    response.writeHead(200, headers).end(body),
  ).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const space = new Workspace();
  const corrupting = {
    ...env(),
    ARKVORY_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
  };
  const { code, stderr } = await space.run(streamOf(artifact('in.jsonl'), [], file('out.jsonl')), {
    env: corrupting,
  });
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining('SHA-256') });
  expect(() => space.read('out.jsonl')).toThrow('ENOENT');
});

test.each([
  [
    'a missing file',
    {},
    1,
    /Cannot read ark:\/\/releases\/missing.jsonl: .*(404|not_found|not exist|not found)/i,
  ],
  ['a wrong key', { ARKVORY_TOKEN: 'x'.repeat(40) }, 1, /credential/i],
  ['no key', { ARKVORY_TOKEN: '' }, 1, /give a key in ARKVORY_TOKEN/],
])('%s is named as the cause', async (_name, change, code, cause) => {
  const result = await new Workspace().run(streamOf(artifact('missing.jsonl')), {
    env: { ...env(), ...change },
  });
  expect(result).toMatchObject({ code, stderr: expect.stringMatching(cause) });
});

test('follow reads each file once across restarts, and again if its rows were never published', async () => {
  const space = new Workspace();
  const start = (interval: string) => {
    const output = artifact('followed/rows.jsonl', { rolling: { interval } });
    return space.start(streamOf(artifact('inbox/', { follow: true }), [], output), { env: env() });
  };
  const published = async () => {
    const texts = await Promise.all((await pathsUnder('followed/')).map(get));
    return parseLines(texts.join(''))
      .map(({ v }) => v)
      .toSorted((a, b) => a - b);
  };
  await put('inbox/1.jsonl', '{"v":1}\n');
  await put('inbox/notes.txt', 'skipped');
  await put('elsewhere.jsonl', '{"v":0}\n');

  const first = start('50ms');
  await eventually(async () => expect(await published()).toEqual([1]));
  await put('inbox/0.csv', 'v\n2\n');
  await eventually(async () => expect(await published()).toEqual([1, 2]));
  first.child.kill('SIGTERM');
  expect(await first.done).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('skipped ark://releases/inbox/notes.txt'),
  });

  await put('inbox/3.jsonl', '{"v":3}\nbad\n');
  const killed = start('1h');
  await eventually(() => expect(killed.output.stderr).toContain('dead letter'));
  killed.child.kill('SIGKILL');
  await killed.done;

  const last = start('50ms');
  await eventually(async () => expect(await published()).toContain(3));
  last.child.kill('SIGTERM');
  await last.done;
  expect(await published()).toEqual([1, 2, 3]);
});
