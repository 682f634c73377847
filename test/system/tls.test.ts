import { execFileSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { arkline, scratchFolder, start } from '../support/cli.js';
import { ownStore } from '../support/store.js';

function issue() {
  const cwd = scratchFolder();
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=store -keyout key.pem -out cert.pem';
  const names = ['-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', [...request.split(' '), ...names], { cwd, stdio: 'ignore' });
  return { cert: join(cwd, 'cert.pem'), key: join(cwd, 'key.pem') };
}

test('a renewed certificate is served without a restart, and half a renewal is not', async () => {
  const [live, renewed] = [issue(), issue()];
  const first = join(scratchFolder(), 'first.pem');
  copyFileSync(live.cert, first);
  const store = await ownStore({
    env: {
      ARKVORY_TLS_CERT_FILE: live.cert,
      ARKVORY_TLS_KEY_FILE: live.key,
      ARKVORY_TLS_MIN_VERSION: 'TLSv1.3',
      ARKVORY_TLS_RELOAD_SECONDS: '30',
    },
  });
  const works = async (trusted: string, ...flags: string[]) => {
    const args = [
      '-fsS',
      '--noproxy',
      '*',
      '--cacert',
      trusted,
      ...flags,
      `${store.url}/health/live`,
    ];
    return (await start('curl', args).done).code === 0;
  };
  const expectLogged = (text: string) =>
    vi.waitFor(() => expect(store.process.output.stdout).toContain(text), { timeout: 90_000 });
  expect([await works(first), await works(first, '--tls-max', '1.2')]).toEqual([true, false]);

  copyFileSync(renewed.cert, live.cert);
  await expectLogged('kept the previous TLS certificate');
  expect(await works(first)).toBe(true);
  copyFileSync(renewed.key, live.key);
  await expectLogged('loaded a new TLS certificate');
  expect([await works(renewed.cert), await works(first)]).toEqual([true, false]);
  expect(await works(renewed.cert, '--tls-max', '1.2')).toBe(false);
  expect((await store.stop()).code).toBe(0);
});

test('a key of another certificate stops the start', async () => {
  const env = { ARKVORY_TLS_CERT_FILE: issue().cert, ARKVORY_TLS_KEY_FILE: issue().key };
  const { code, stderr } = await arkline(['up', '--data', scratchFolder(), '--port', '0'], { env });
  expect([code, stderr]).toEqual([2, expect.stringContaining('ARKVORY_TLS_KEY_FILE')]);
});
