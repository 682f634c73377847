import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Client } from 'undici';
import { Layout } from '../../src/store/layout.js';
import { median } from '../report.js';
import type { Row } from '../report.js';
import { fillCatalog } from './catalog-data.js';
import { QUERY_KINDS } from './catalog-queries.js';
import type { QueryKind } from './catalog-queries.js';

const WARM_UPS = 20;
const REQUESTS = 500;
const TARGET_P99_MS = 20;

type Get = (path: string) => Promise<{ status: number; body: string }>;

async function measure(get: Get, kind: QueryKind, artifacts: number): Promise<Row[]> {
  const times: number[] = [];
  let after: string | undefined;
  for (let request = -WARM_UPS; request < REQUESTS; request++) {
    const query = new URLSearchParams({
      ...kind.query(randomInt(artifacts)),
      ...(after && { after }),
    });
    const startedAt = performance.now();
    const { status, body } = await get(`${kind.route}?${query}`);
    if (request >= 0) times.push(performance.now() - startedAt);

    const { items, next, version } = JSON.parse(body);
    const found = version !== undefined || items?.length > 0;
    // A search that gave up early would be quick, but no answer.
    if (![200, 404].includes(status) || found !== kind.finds || (!found && next)) {
      throw new Error(`${kind.name} (${query}) answered ${status}: ${body.slice(0, 200)}`);
    }
    if (kind.follows) after = next ?? undefined;
  }
  const p99 = times.toSorted((a, b) => a - b)[Math.ceil(REQUESTS * 0.99) - 1]!;
  const row = { unit: 'ms', peers: {} };
  return [
    { ...row, work: `${kind.name}, p50`, ours: median(times), targets: [] },
    { ...row, work: `${kind.name}, p99`, ours: p99, targets: [{ atMost: TARGET_P99_MS }] },
  ];
}

async function measureFolder(data: string, artifacts: number): Promise<Row[]> {
  const server = spawn(process.execPath, ['dist/cli/arkline.js', 'store'], {
    env: { ARKVORY_DATA_DIR: data, ARKVORY_PORT: '0' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(server, 'exit');
  try {
    let url = '';
    for await (const line of createInterface(server.stdout))
      if ((url = JSON.parse(line).url)) break;
    server.stdout.resume();
    const token = (await readFile(new Layout(data).recoveryKey, 'utf8')).trim();
    const client = new Client(url);
    const get: Get = async (route) => {
      const { statusCode, body } = await client.request({
        method: 'GET',
        path: `/api/v1/repositories/releases/${route}`,
        headers: { authorization: `Bearer ${token}` },
      });
      return { status: statusCode, body: await body.text() };
    };
    const rows: Row[] = [];
    for (const kind of QUERY_KINDS) rows.push(...(await measure(get, kind, artifacts)));
    await client.close();
    return rows;
  } finally {
    server.kill();
    await exited;
  }
}

/** Latencies of lists, search and resolution in one large repository, one request at a time. */
export async function benchCatalog(artifacts = 1_000_000): Promise<Row[]> {
  const data = await mkdtemp(join(tmpdir(), 'arkline-bench-'));
  try {
    await fillCatalog(data, artifacts);
    return await measureFolder(data, artifacts);
  } finally {
    await rm(data, { recursive: true, force: true });
  }
}
