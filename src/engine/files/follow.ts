/** Reads each file under a prefix of the store once, across restarts. */
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasErrorCode } from '../../base/errors.js';
import type { ArkvoryClient } from '../../sdk/index.js';
import type { Feed } from '../components/definition.js';
import { AppendOutput } from './append-output.js';
import type { ArtifactRef } from './store.js';

const POLL_MS = 1000;
const LEDGER_VERSION = 1;

interface StoredFile {
  path: string;
  artifactId: string;
}

interface Following {
  client: ArkvoryClient;
  ref: ArtifactRef;
  /** Lists the files whose records have all been delivered, one line each. */
  ledgerPath: string;
  feed: Feed;
  signal: AbortSignal;
}

function ledgerLine({ path, artifactId }: StoredFile): string {
  return JSON.stringify({ version: LEDGER_VERSION, path, artifactId });
}

/** A line that a crash cut short matches no file, so that file is read again. */
async function readLedger(path: string): Promise<Set<string>> {
  try {
    return new Set((await readFile(path, 'utf8')).split('\n'));
  } catch (error) {
    if (hasErrorCode(error, 'ENOENT')) return new Set();
    throw error;
  }
}

/** Every file under the prefix, and then each that the change feed reports. */
async function* filesUnder({ client, ref, signal }: Following): AsyncGenerator<StoredFile> {
  const { storeApi } = await import('../../sdk/index.js');
  const params = { repository: ref.repository };
  let { head: after } = await client.call(storeApi.listCatalogChanges, {
    params,
    query: { limit: 1 },
    signal,
  });
  yield* client.inRepository(ref.repository).assets.list(ref.path, { signal });
  for (;;) {
    const { items } = await client.call(storeApi.listCatalogChanges, {
      params,
      query: { after },
      signal,
    });
    for (const { action, artifactId, detail: path } of items) {
      const isWritten = action === 'asset.replace' || action === 'asset.restore';
      if (isWritten && path?.startsWith(ref.path)) yield { path, artifactId };
    }
    after = items.at(-1)?.sequence ?? after;
    if (items.length === 0) await sleep(POLL_MS, undefined, { signal });
  }
}

/** `read` feeds a file's records, or returns false to leave the file for a later run. */
export async function followPrefix(
  following: Following,
  read: (file: StoredFile) => Promise<boolean>,
): Promise<void> {
  const { ledgerPath, feed, signal } = following;
  const done = await readLedger(ledgerPath);
  for await (const file of filesUnder(following)) {
    signal.throwIfAborted();
    const line = ledgerLine(file);
    if (done.has(line)) continue;
    done.add(line);
    if (!(await read(file))) continue;
    await feed.whenDelivered(async () => {
      const ledger = new AppendOutput(ledgerPath);
      await ledger.write({ bytes: Buffer.from(`${line}\n`) });
      await ledger.finish();
    });
  }
}
