// Killing a process cannot reveal a missing sync, since the system still has the written pages.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/cli.js';
import { eventually, ownStore, RELEASES } from '../support/store.js';

const EVENTS: [string, RegExp][] = [
  ['answer', /^writev?\(.*"HTTP\/1\.1 20/],
  ['write bytes', /^p?write\w*\(\d+<.*\/segments\/\w\w\/[\w-]+>/],
  ['sync bytes', /^f(data)?sync\(\d+<.*\/segments\/\w\w\/[\w-]+>/],
  ['sync folder', /^f(data)?sync\(\d+<.*\/segments\/\w\w>/],
  ['write rows', /^p?write\w*\(\d+<.*-wal>/],
  ['sync rows', /^f(data)?sync\(\d+<.*-wal>/],
];

/** A write counts from when it begins, and a sync only once it has returned. */
function eventsIn(trace: string) {
  const events: string[] = [];
  const syncing = new Map<string, string>();
  for (const [, thread, call] of trace.matchAll(/^(\d+) +(.*)$/gm)) {
    let event = EVENTS.find(([, pattern]) => pattern.test(call!))?.[0];
    if (event?.startsWith('sync') && call!.includes('<unfinished')) {
      syncing.set(thread!, event);
      continue;
    }
    if (/sync resumed>/.test(call!)) {
      event = syncing.get(thread!);
      syncing.delete(thread!);
    }
    if (event && event !== events.at(-1)) events.push(event);
  }
  return events;
}

test('bytes are synced before rows, and rows before the answer', async () => {
  const trace = join(scratchFolder(), 'trace');
  const calls = 'trace=fsync,fdatasync,write,writev,pwrite64,pwritev';
  // With -D the store stays the direct child, so stopping it works as usual.
  const store = await ownStore({ under: ['strace', '-D', '-f', '-y', '-e', calls, '-o', trace] });
  await store.request('GET', '/health/live');
  await store.request('PUT', `${RELEASES}/raw/small`, { body: randomBytes(4096) });
  await store.request('PUT', `${RELEASES}/raw/large`, { body: randomBytes(5_000_000) });

  const commit = ['write rows', 'sync rows'];
  const small = [...commit, 'answer'];
  // The first commit records the segment as loose, before its file exists.
  const large = [...commit, 'write bytes', 'sync bytes', 'sync folder', ...commit, 'answer'];
  await eventually(() => {
    const events = eventsIn(readFileSync(trace, 'utf8'));
    expect(events.slice(events.indexOf('answer') + 1)).toEqual([...small, ...large]);
  });
});
