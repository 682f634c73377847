import { ok, strictEqual } from 'node:assert';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inParallel } from '../../src/sdk/transfer/parallel.js';
import { medianOf } from '../report.js';
import type { Row } from '../report.js';
import { authArguments, request } from './clients.js';
import { PeakMemory } from './memory.js';
import { inScratchFolder, ROOT, run } from '../programs.js';
import { arkline, minio, withServer } from './servers.js';
import type { Server, Starter } from './servers.js';

const CONNECTIONS = 32;
const FILES_TO_GET = 10_000;
/** More than any server takes, so that each PUT makes a new file. */
const PUTS_PER_SECOND_AT_MOST = 40_000;
const FILES_TO_CHECK = 200;

function indexes(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}

/** As in requests.lua. */
function contentOf(index: number): string {
  return String(index).padEnd(4096, '.');
}

/** Returns requests per second, having read some of the files back. */
function load(
  server: Server,
  method: 'GET' | 'PUT',
  files: number,
  seconds: number,
): Promise<number> {
  return inScratchFolder(async (folder) => {
    const list = join(folder, 'paths.txt');
    await writeFile(
      list,
      indexes(files)
        .map((index) => `${server.pathOf(method, `f${index}`)}\n`)
        .join(''),
    );
    const script = join(ROOT, 'bench/store/requests.lua');
    const options = ['-t1', `-c${CONNECTIONS}`, `-d${seconds}s`, '-s', script];
    const target = [...authArguments(server), server.url, '--', method, list];
    const report = await run('wrk', [...options, ...target]);
    const { answered, failed, microseconds } = JSON.parse(report.slice(report.lastIndexOf('{')));
    strictEqual(failed, 0, report);
    ok(method === 'GET' || answered < files, 'Some files were put twice.');

    // wrk takes the first request only to check the script.
    for (const index of indexes(FILES_TO_CHECK).slice(1)) {
      strictEqual(await (await request(server, 'GET', `f${index}`)).text(), contentOf(index));
    }
    return answered / (microseconds / 1e6);
  });
}

/** GET and PUT of 4 KiB files with wrk, beside MinIO. */
export async function benchSmallFiles(seconds = 5): Promise<Row[]> {
  const memory = new PeakMemory();
  const noting = (start: Starter, work: (server: Server) => Promise<number>): Promise<number> =>
    withServer(start, async (server) => {
      const figure = await work(server);
      if (start === arkline) await memory.note(server);
      return figure;
    });

  const gets = (start: Starter): Promise<number> =>
    noting(start, async (server) => {
      await inParallel(indexes(FILES_TO_GET), CONNECTIONS, async (index) => {
        await (await request(server, 'PUT', `f${index}`, contentOf(index))).text();
      });
      return medianOf(() => load(server, 'GET', FILES_TO_GET, seconds));
    });

  // An empty server for each run, because Arkline would not store the same content again.
  const puts = (start: Starter): Promise<number> =>
    medianOf(() =>
      noting(start, (server) => load(server, 'PUT', PUTS_PER_SECOND_AT_MOST * seconds, seconds)),
    );

  const row = async (work: string, measure: typeof gets): Promise<Row> => ({
    work,
    unit: 'requests/s',
    ours: await measure(arkline),
    peers: { MinIO: await measure(minio) },
    targets: [{ atLeast: 2, peer: 'MinIO' }],
  });
  return [
    await row('GET of 4 KiB, 32 connections, 10,000 files', gets),
    await row('PUT of 4 KiB, 32 connections, synced', puts),
    memory.row('serving 4 KiB files'),
  ];
}
