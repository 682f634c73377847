import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { build } from 'vite';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT, scratchFolder } from '../support/cli.js';
import { mockServer } from '../support/repo.js';
import { ownStore, sha256 } from '../support/store.js';

/** As an application's bundler would, which must find nothing of Node in it. */
async function bundleSdk(): Promise<string> {
  const lib = { entry: 'dist/sdk/index.js', formats: ['iife' as const], name: 'sdk' };
  const bundles = await build({ root: ROOT, logLevel: 'error', build: { write: false, lib } });
  return bundles[0].output[0].code;
}

/** Runs in the page. */
async function roundTrip({ url, password }) {
  const { ArkvoryClient } = (globalThis as never)['sdk'];
  let token: string | undefined = undefined;
  const client = new ArkvoryClient(url, () => token, { retries: 0 });
  ({ token } = await client.identity.login('admin', password));

  const results = [];
  for (const file of (globalThis as never)['document'].querySelector('input').files) {
    let sent = 0;
    await client.raw.put('releases', file.name, file, { onProgress: ({ done }) => (sent = done) });
    const chunks = [];
    for await (const chunk of (await client.raw.download('releases', file.name)).body) {
      chunks.push(chunk);
    }
    const digest = await crypto.subtle.digest('SHA-256', await new Blob(chunks).arrayBuffer());
    results.push({ sent, digest: [...new Uint8Array(digest)] });
  }
  const missing = await client.raw.download('releases', 'missing').catch(({ code }) => code);
  return { results, missing };
}

test('a page at another origin signs in, uploads in one piece and in parts, and downloads', async () => {
  const script = await bundleSdk();
  expect(script).not.toContain('node:');
  const origin = await mockServer((_, page) =>
    page.end('<!doctype html><input type=file multiple>'),
  );
  const store = await ownStore({ env: { ARKVORY_CORS_ORIGINS: origin } });
  const browser = await chromium.launch({
    executablePath: execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim(),
    // The browser is to reach nothing but this test's servers.
    args: ['--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
  onTestFinished(() => browser.close());

  const folder = scratchFolder();
  const files = { 'small ü.bin': randomBytes(1000), 'large.bin': randomBytes(20_000_000) };
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(folder, name), bytes);
  const page = await browser.newPage();
  await page.goto(origin);
  await page.addScriptTag({ content: script });
  await page.setInputFiles(
    'input',
    Object.keys(files).map((name) => join(folder, name)),
  );

  const signIn = { url: store.url, password: store.adminPassword };
  const { results, missing } = await page.evaluate(roundTrip, signIn);
  expect(results.map(({ sent, digest }) => [sent, Buffer.from(digest).toString('hex')])).toEqual(
    Object.values(files).map((bytes) => [bytes.length, sha256(bytes)]),
  );
  expect(missing).toBe('not_found');
});
