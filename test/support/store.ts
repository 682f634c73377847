import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, vi } from 'vitest';
import { ArkvoryClient } from '../../src/sdk/index.js';
import { ARKLINE, scratchFolder, start } from './cli.js';

export const RELEASES = '/api/v1/repositories/releases';

export function sha256(bytes: Uint8Array | string) {
  return createHash('sha256').update(bytes).digest('hex');
}

export function eventually<Result>(check: () => Result | Promise<Result>) {
  return vi.waitFor(check, { timeout: 30_000, interval: 20 });
}

export interface StoreOptions {
  env?: Record<string, string>;
  /** File keys by id. `store.keys[id]` is then the secret. */
  keys?: Record<string, { repositories: string[]; permissions: string[]; administrator?: boolean }>;
  /** A command to run the store under, such as strace. */
  under?: string[];
}

export interface RequestOptions {
  /** The recovery key unless given; `null` sends none. */
  token?: string | null;
  headers?: Record<string, string>;
  json?: unknown;
  body?: string | Uint8Array;
}

/** `arkline store` as a real process, on a free port. It can be stopped and started again. */
export class TestStore {
  url = '';
  data = '';
  recoveryKey = '';
  adminPassword = '';
  keys: Record<string, string> = {};
  process!: ReturnType<typeof start>;

  constructor(private readonly options: StoreOptions) {}

  async start(data = this.data) {
    this.data = data;
    const [command, ...args] = [...(this.options.under ?? []), process.execPath, ARKLINE, 'store'];
    const env = {
      ARKVORY_DATA_DIR: data,
      ARKVORY_PORT: this.url ? new URL(this.url).port : '0',
      ARKVORY_KEYS_FILE: this.writeKeys(),
      ...this.options.env,
    };
    const { child, output, done } = (this.process = start(command!, args, { env }));
    this.url = await new Promise((resolve, reject) => {
      child.stdout.on('data', function look() {
        const url = /"url":"([^"]+)"/.exec(output.stdout)?.[1];
        if (!url) return;
        child.stdout.off('data', look);
        resolve(url);
      });
      done.then(({ stderr }) => reject(new Error(`The store ended: ${stderr}`)), reject);
    });
    this.recoveryKey = readFileSync(join(data, 'config/bootstrap-token.txt'), 'utf8').trim();
    this.adminPassword = readFileSync(join(data, 'config/admin-password.txt'), 'utf8').trim();
  }

  stop(signal: NodeJS.Signals = 'SIGTERM') {
    this.process.child.kill(signal);
    return this.process.done;
  }

  client(token = this.recoveryKey, options = {}) {
    return new ArkvoryClient(this.url, () => token, { retries: 0, ...options });
  }

  /** One request, with the answer read whole. */
  async request(method: string, path: string, options: RequestOptions = {}) {
    const { token = this.recoveryKey, json } = options;
    const response = await fetch(this.url + path, {
      method,
      headers: {
        ...(token !== null && { authorization: `Bearer ${token}` }),
        ...(json !== undefined && { 'content-type': 'application/json' }),
        ...options.headers,
      },
      body: json === undefined ? options.body : JSON.stringify(json),
    });
    const bytes = Buffer.from(await response.arrayBuffer());
    const headers = Object.fromEntries(response.headers);
    const isJson = bytes.length > 0 && headers['content-type']?.startsWith('application/json');
    return {
      status: response.status,
      headers,
      bytes,
      json: isJson ? JSON.parse(String(bytes)) : undefined,
    };
  }

  /** A PUT whose body the test sends bit by bit. `status` is undefined if the connection breaks. */
  beginPut(path: string, headers: Record<string, string | number> = {}) {
    const request = httpRequest(this.url + path, {
      method: 'PUT',
      agent: false,
      headers: { authorization: `Bearer ${this.recoveryKey}`, ...headers },
    });
    const status = new Promise<number | undefined>((resolve) => {
      request.on('response', (response) => resolve(response.resume().statusCode));
      request.on('error', () => resolve(undefined));
    });
    return { request, status };
  }

  /** Reserves an upload for `bytes`, and returns its path. */
  async reserve(bytes: Uint8Array, fields = {}) {
    const { status, headers } = await this.request('POST', `${RELEASES}/uploads`, {
      headers: { 'idempotency-key': randomUUID() },
      json: { name: 'file.bin', size: String(bytes.length), sha256: sha256(bytes), ...fields },
    });
    if (status !== 201) throw new Error(`Reserving an upload gave ${status}.`);
    return headers.location!;
  }

  segmentFiles() {
    const folder = join(this.data, 'store/segments');
    if (!existsSync(folder)) return [];
    const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
    return entries
      .filter((entry) => entry.isFile())
      .map((file) => join(file.parentPath, file.name));
  }

  private writeKeys() {
    const entries = Object.entries(this.options.keys ?? {}).map(([id, key]) => {
      this.keys[id] = sha256(`secret of ${id}`);
      return { id, sha256: sha256(this.keys[id]), ...key };
    });
    const file = join(this.data, 'test-keys.json');
    writeFileSync(file, JSON.stringify(entries));
    return file;
  }
}

/** One store for all the tests of a file. Call it at the top level. */
export function sharedStore(options: StoreOptions = {}) {
  const store = new TestStore(options);
  beforeAll(() => store.start(mkdtempSync(join(tmpdir(), 'arkline-test-'))));
  afterAll(async () => {
    await store.stop('SIGKILL');
    rmSync(store.data, { recursive: true, force: true });
  });
  return store;
}

/** A store that lives as long as the current test. */
export async function ownStore(options: StoreOptions = {}) {
  const store = new TestStore(options);
  await store.start(scratchFolder());
  onTestFinished(async () => {
    await store.stop('SIGKILL');
  });
  return store;
}

/** Checks the status and the envelope. `cause` is the reason or, where there is none, the code. */
export function expectRefusal(
  answer: Awaited<ReturnType<TestStore['request']>>,
  status: number,
  cause: string,
  details?: { field: string; problem: string }[],
) {
  expect([answer.status, answer.json?.reason ?? answer.json?.code]).toEqual([status, cause]);
  expect(answer.json.requestId).toBe(answer.headers['x-request-id']);
  if (details) expect(answer.json.details).toEqual(details);
}
