import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Profiles } from '../../src/cli/repo/profiles.js';
import { Session } from '../../src/cli/repo/session.js';
import { arkline, scratchFolder } from '../support/cli.js';
import { forward, mockServer, repoCli, repoCliOf } from '../support/repo.js';
import { ownStore, sharedStore } from '../support/store.js';

const store = sharedStore();
const PASSWORD = ' a long password ';

async function signedIn(user = 'admin', password = store.adminPassword) {
  const cli = repoCli();
  const stdin = `\uFEFF${password}\r\n`;
  await cli.json(`login ${user} --server ${store.url}/ --password-file -`, { stdin });
  return cli;
}

test('a sign-in is kept for its owner alone, and ends on the store too', async () => {
  const cli = await signedIn();
  expect(await cli.json('whoami')).toMatchObject({ credential: 'session', administrator: true });
  const file = join(cli.home, 'profiles.json');
  expect([statSync(file).mode & 0o777, statSync(cli.home).mode & 0o777]).toEqual([0o600, 0o700]);
  const { signIn } = JSON.parse(readFileSync(file, 'utf8')).profiles[0];
  expect(JSON.stringify(await cli.json('profile list'))).not.toContain(signIn);

  await cli.json('logout');
  expect(await cli.failure('whoami')).toMatchObject({ code: 'credential_missing', exitCode: 3 });
  await expect(store.client(signIn).identity.me()).rejects.toMatchObject({ status: 401 });
});

test('variables win over the profile, whose key goes to no other address', async () => {
  const cli = repoCli();
  writeFileSync(join(cli.cwd, 'key'), `\uFEFF${store.recoveryKey}\r\n`);
  writeFileSync(join(cli.cwd, 'key16'), `\uFEFF${store.recoveryKey}\r\n`, 'utf16le');
  await cli.json(`profile add work --server ${store.url} --token-file key --repository other`);
  expect((await cli.json('whoami')).id).toBe('bootstrap-owner');
  expect((await cli.failure('ls')).reason, 'it asks the other repository').toBe(
    'permission_missing',
  );

  const env = { ARKVORY_BASE_URL: store.url };
  expect((await cli.failure('whoami', { env })).exitCode).toBe(3);
  await cli.json('whoami', { env: { ...env, ARKVORY_TOKEN_FILE: 'key16' } });
  const wrong = { ARKVORY_TOKEN: 'x'.repeat(40), ARKVORY_TOKEN_FILE: 'key' };
  expect(await cli.failure('whoami', { env: wrong })).toMatchObject({
    exitCode: 3,
    status: 401,
    serverCode: 'unauthorized',
    reason: 'credential_invalid',
    requestId: expect.any(String),
  });

  expect((await cli.failure('whoami --profile wrok')).exitCode).toBe(2);
  await cli.json(`profile add second --server ${store.url}`);
  await cli.json('profile use second');
  await cli.json('profile remove work');
  expect((await cli.json('profile list')).items).toMatchObject([{ name: 'second', current: true }]);
});

test('with nothing set, the store is the one that `up` starts', async () => {
  const session = new Session({}, {}, await Profiles.load(scratchFolder()));
  expect([session.server, session.repositoryName]).toEqual(['http://127.0.0.1:8080', 'releases']);
});

test('an administrator lets a person in, who makes a token, and shuts them out', async () => {
  const admin = await signedIn();
  await admin.json('users create dana --password-file -', { stdin: PASSWORD });
  await admin.json('groups create team');
  await admin.json('groups add team Dana');
  await admin.json('repositories create builds --group team');
  await admin.json('groups grant team releases read');
  expect((await admin.json('groups list')).items).toContainEqual(
    expect.objectContaining({ name: 'team', memberNames: ['dana'] }),
  );

  const dana = await signedIn('dana', PASSWORD);
  const visible = async () => (await dana.json('repositories')).items.map(({ id }) => id);
  expect(await visible()).toEqual(['builds', 'releases']);
  await admin.json('groups revoke team releases');
  expect(await visible()).toEqual(['builds']);

  const created = await dana.json('tokens create laptop --read-only --days 365 --out token');
  expect(created).not.toHaveProperty('token');
  expect(statSync(created.file).mode & 0o777).toBe(0o600);
  const env = { ARKVORY_TOKEN_FILE: 'token' };
  expect(await dana.json('whoami', { env })).toMatchObject({ tokenScope: 'read' });
  await admin.json(`tokens revoke ${created.id} --user dana`);
  expect((await dana.json('tokens list')).items).toMatchObject([{ revoked: true }]);
  await admin.json('users disable dana');
  expect((await dana.failure('whoami')).exitCode).toBe(3);
});

test('a service key works at once, with no more than its account may do', async () => {
  const admin = repoCliOf(store);
  await admin.json('service-accounts create robot --allow releases=read,upload.create');
  const { key, secret } = await admin.json('keys create robot first');
  const env = { ARKVORY_TOKEN: secret };
  await admin.json('ls', { env });
  await admin.json('service-accounts policy robot --allow releases=content.read');
  expect((await admin.failure('ls', { env })).exitCode).toBe(3);

  await admin.json(`keys rotate ${key.id} --allow releases=content.read --pending --out next`);
  await admin.json('keys activate', { env: { ARKVORY_TOKEN: '', ARKVORY_TOKEN_FILE: 'next' } });
  await admin.json(`keys revoke ${key.id}`);
  const { items } = await admin.json('keys list robot');
  expect(items.map(({ state }) => state).sort()).toEqual(['active', 'revoked']);
});

test('a store that is down or mistyped is reported without a retry', async () => {
  const stopped = await ownStore();
  await stopped.stop();
  const down = await repoCliOf(stopped).begin('list').done;
  expect([down.code, down.stderr]).toEqual([4, expect.stringMatching(/^error: .*store running/)]);

  const adviceAt = async (url: string) => (await repoCliOf(store, url).failure('whoami')).message;
  expect(await adviceAt(store.url.replace('http:', 'https:'))).toContain('only http://');
  expect(await adviceAt(`${store.url}/stoer`)).toContain('address of a store');
  expect(await adviceAt(await mockServer((_, page) => page.end('<p>')))).toContain('of a store');
});

test('a busy store is waited for aloud, and a full one has its own exit code', async () => {
  const statuses = [503, 200, 507];
  const url = await mockServer((incoming, response) => {
    const status = statuses.shift()!;
    if (status === 200) forward(store.url, incoming, response);
    else response.writeHead(status).end();
  });
  const cli = repoCliOf(store, url);
  expect(await cli.begin('whoami').done).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('Trying again'),
  });
  expect((await cli.failure('whoami')).exitCode).toBe(8);
});

test.each([
  ['frobnicate', 2],
  ['whoami --retries 101', 2],
  ['upload missing.bin', 7],
  ['upload .', 7],
  ['login admin', 2],
])('"%s" exits with %i', async (args, exitCode) => {
  expect((await repoCliOf(store).failure(args)).exitCode).toBe(exitCode);
});

test('`arkline repo` is the same client', async () => {
  const env = repoCliOf(store).environment;
  const { stdout } = await arkline(['repo', '--lang', 'ru', 'whoami', '--json'], { env });
  expect(JSON.parse(stdout).id).toBe('bootstrap-owner');
  expect((await arkline(['repo', '--help'])).stdout).toContain('Usage: arkline repo');
});
