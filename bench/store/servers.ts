// Arkline and its peers, each on loopback with an empty folder.
import { spawn } from 'node:child_process';
import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import type { AddressInfo } from 'node:net';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import aws4 from 'aws4';
import { ARKLINE, inScratchFolder, ROOT } from '../programs.js';

const START_TIMEOUT_MS = 30_000;

export interface Server {
  readonly url: string;
  readonly pid: number;
  /** The bearer credential. MinIO signs each address instead, and nginx asks for nothing. */
  readonly token?: string;
  /** The address of a file, without the origin. */
  pathOf(method: 'GET' | 'PUT', name: string): string;
}

type Launch = (program: string, args: string[], env?: object) => ChildProcessWithoutNullStreams;
export type Starter = (folder: string, launch: Launch) => Promise<Server>;

export async function withServer<Result>(
  start: Starter,
  work: (server: Server) => Promise<Result>,
): Promise<Result> {
  return inScratchFolder(async (folder) => {
    let stop = async (): Promise<unknown> => undefined;
    const launch: Launch = (program, args, env) => {
      const child = spawn(program, args, { env: { ...process.env, ...env } });
      child.stderr.pipe(process.stderr);
      const closed = once(child, 'close');
      stop = () => {
        child.kill();
        return closed;
      };
      return child;
    };
    try {
      return await work(await start(folder, launch));
    } finally {
      await stop();
    }
  });
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}

async function untilAccepted(url: string, method: string): Promise<void> {
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (
    !(await fetch(url, { method }).then(
      ({ ok }) => ok,
      () => false,
    ))
  ) {
    if (Date.now() > deadline) throw new Error(`${new URL(url).origin} did not start.`);
    await sleep(50);
  }
}

export const arkline: Starter = async (folder, launch) => {
  const args = [ARKLINE, 'up', '--data', folder, '--port', '0'];
  const child = launch(process.execPath, args, { ARKVORY_LOG_LEVEL: 'warning' });
  const signal = AbortSignal.timeout(START_TIMEOUT_MS);
  const [banner] = await once(child.stdout, 'data', { signal });
  return {
    url: /http:\/\/[\d.:]+/.exec(String(banner))![0],
    pid: child.pid!,
    token: (await readFile(join(folder, 'config/bootstrap-token.txt'), 'utf8')).trim(),
    pathOf: (_method, name) => `/api/v1/repositories/releases/raw/${name}`,
  };
};

/** Debian's settings for sending files, with PUT allowed. It neither hashes nor syncs. */
export const nginx: Starter = async (folder, launch) => {
  const address = `127.0.0.1:${await freePort()}`;
  const temporaries = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];
  const configuration = `
    ${process.getuid?.() === 0 ? `user ${userInfo().username};` : ''}
    daemon off; worker_processes auto; pid nginx.pid; error_log stderr;
    events {}
    http {
      sendfile on; tcp_nopush on; access_log off; client_max_body_size 0;
      ${temporaries.map((kind) => `${kind}_temp_path ${kind};`).join(' ')}
      server { listen ${address}; root files; dav_methods PUT; create_full_put_path on; }
    }`;
  await writeFile(join(folder, 'nginx.conf'), configuration);
  const PATH = `${process.env.PATH}:/usr/sbin`;
  const child = launch('nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], { PATH });
  await untilAccepted(`http://${address}/ready`, 'PUT');
  return { url: `http://${address}`, pid: child.pid!, pathOf: (_method, name) => `/${name}` };
};

export const minio: Starter = async (folder, launch) => {
  const host = `127.0.0.1:${await freePort()}`;
  const keys = { accessKeyId: 'bench', secretAccessKey: randomUUID() };
  const args = ['server', '--quiet', '--address', host, '--certs-dir', join(folder, 'certs')];
  const child = launch(join(ROOT, '.tools/minio/bin/minio'), [...args, join(folder, 'data')], {
    MINIO_ROOT_USER: keys.accessKeyId,
    MINIO_ROOT_PASSWORD: keys.secretAccessKey,
    MINIO_UPDATE: 'off',
    MINIO_CALLHOME_ENABLE: 'off',
    MINIO_BROWSER: 'off',
  });
  child.stdout.resume();
  const signed = (method: string, path: string): string =>
    aws4.sign({ service: 's3', host, method, path, signQuery: true }, keys).path!;
  await untilAccepted(`http://${host}${signed('PUT', '/bench')}`, 'PUT');
  return {
    url: `http://${host}`,
    pid: child.pid!,
    pathOf: (method, name) => signed(method, `/bench/${name}`),
  };
};
