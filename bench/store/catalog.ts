import { randomInt } from 'node:crypto';
import { Client } from 'undici';
import { median } from '../report.js';
import type { Row } from '../report.js';
import { fillCatalog } from './catalog-data.js';
import { QUERY_KINDS } from './catalog-queries.js';
import type { QueryKind } from './catalog-queries.js';
import { arkline, withServer } from './servers.js';
import type { Starter } from './servers.js';

const WARM_UPS = 20;
const REQUESTS = 500;
const TARGET_P99_MS = 20;

type Get = (route: string) => Promise<{ status: number; body: string }>;

function getterOf(client: Client, token: string): Get {
  const headers = { authorization: `Bearer ${token}` };
  return async (route) => {
    const path = `/api/v1/repositories/releases/${route}`;
    const { statusCode, body } = await client.request({ method: 'GET', path, headers });
    return { status: statusCode, body: await body.text() };
  };
}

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

/** Latencies of lists, search and resolution in one large repository, one request at a time. */
export function benchCatalog(artifacts = 1_000_000): Promise<Row[]> {
  const startFilled: Starter = async (folder, launch) => {
    await fillCatalog(folder, artifacts);
    return arkline(folder, launch);
  };
  return withServer(startFilled, async ({ url, token }) => {
    const client = new Client(url);
    const get = getterOf(client, token!);
    const rows: Row[] = [];
    for (const kind of QUERY_KINDS) rows.push(...(await measure(get, kind, artifacts)));
    await client.close();
    return rows;
  });
}
