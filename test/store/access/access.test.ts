// Calls every operation as every kind of credential.
import { randomUUID } from 'node:crypto';
import type { TSchema } from '@sinclair/typebox';
import { Ajv } from 'ajv';
import { fullFormats } from 'ajv-formats/dist/formats.js';
import { expect, test } from 'vitest';
import { storeApi } from '../../../src/contracts/store/api.js';
import type { StoreOperation } from '../../../src/contracts/store/declare.js';
import { ErrorEnvelope } from '../../../src/contracts/store/errors.js';
import { sharedStore } from '../../support/store.js';
import { credentialsFor, FILE_KEYS } from './credentials.js';
import type { Credential, Maker } from './credentials.js';
import { fixturesOf } from './fixtures.js';
import { ROWS } from './rows.js';
import type { Input } from './rows.js';
import { ANY, refusalDue } from './rules.js';

const store = sharedStore({
  keys: FILE_KEYS,
  env: { ARKVORY_ALLOW_REGISTRATION: 'true', ARKVORY_TRUSTED_PROXIES: '127.0.0.1' },
});
const fixtures = fixturesOf(store);
const ajv = new Ajv({ formats: { 'date-time': fullFormats['date-time'] } });

const PREFIXES: Record<string, string> = {
  V: '/api/v1',
  R: '/api/v1/repositories/{repository}',
  A: '/api/v1/repositories/{repository}/artifacts/{id}',
  U: '/api/v1/repositories/{repository}/uploads/{id}',
};
/** The kind of credential that an operation uses up, so that the next needs a new one. */
const SPENDS: Record<string, Credential['kind']> = {
  logout: 'session',
  changeOwnPassword: 'session',
  activateServiceKey: 'pending',
};

const credentials = new Map<string, Credential>();

async function credentialOf(name: string, make: Maker) {
  if (!credentials.has(name)) credentials.set(name, await make(fixtures));
  return credentials.get(name)!;
}

function refusalOf(id: string, who: Credential) {
  const [address, rule] = ROWS[id]!;
  return refusalDue(rule, !address.startsWith('GET') && id !== 'logout', who);
}

async function send(method: string, template: string, input: Input, who: Credential, host: number) {
  const id = await fixtures.sharedArtifact();
  const params: Record<string, string> = { repository: 'releases', id, ...input.params };
  const path = template.replace(/\{(\w+)\*?\}/g, (_match, name) => params[name]!);
  const query = new URLSearchParams(input.query);
  if (who.kind === 'link') query.set('token', who.secret!);
  return store.request(method, `${path}?${query}`, {
    ...input,
    token: who.kind === 'link' ? null : (who.secret ?? null),
    // Each credential comes from its own address, which has its own allowance of registrations.
    headers: {
      'x-forwarded-for': `192.0.2.${host}`,
      'idempotency-key': randomUUID(),
      ...input.headers,
    },
  });
}

/** Also refuses fields that the schema leaves out: one could be a column that has leaked. */
function checkerOf(schema: TSchema) {
  const closed = JSON.stringify(schema, (_key, value) =>
    value?.properties ? { ...value, additionalProperties: false } : value,
  );
  const validate = ajv.compile(JSON.parse(closed));
  return (body: unknown) => (validate(body) ? 'fits' : ajv.errorsText(validate.errors));
}

const checkEnvelope = checkerOf(ErrorEnvelope);

function bodyCheckerOf(schema: TSchema) {
  const checkJson = schema.type === 'object' ? checkerOf(schema) : undefined;
  return ({ json, bytes }: { json: unknown; bytes: Buffer }) => {
    if (checkJson) return checkJson(json);
    const empty = bytes.length === 0;
    return json === undefined && empty === (schema.type === 'void') ? 'fits' : 'another body';
  };
}

test('every declared operation has a row, and every row an operation', () => {
  expect(Object.keys(ROWS).toSorted()).toEqual(Object.keys(storeApi).toSorted());
});

test.each(Object.keys(ROWS))('%s', async (id) => {
  const [address, rule, success, given] = ROWS[id]!;
  const [method, short] = address.split(' ') as [string, string];
  const template = short.replace(/^[VRAU]/, (letter) => PREFIXES[letter]!);
  const declared: StoreOperation = storeApi[id as keyof typeof storeApi];
  expect([declared.method, declared.path]).toEqual([method, template]);
  const checkBody = bodyCheckerOf(declared.responses[success]!);

  const due: Record<string, unknown[]> = {};
  const seen: Record<string, unknown[]> = {};
  for (const [host, [name, make]] of Object.entries(credentialsFor(rule)).entries()) {
    const who = await credentialOf(name, make);
    if (who.kind === SPENDS[id]) credentials.delete(name);

    const input = (await given?.(fixtures, who)) ?? {};
    const answer = await send(method, template, input, who, host);
    const { status, json } = answer;
    const refusal = refusalOf(id, who);
    due[name] = [...(refusal ?? [success]), 'fits'];
    seen[name] =
      status < 400
        ? [status, checkBody(answer)]
        : [status, json.reason ?? json.code, checkEnvelope(json)];
    if (method === 'GET') {
      due[`${name}, by HEAD`] = [refusal?.[0] ?? success];
      seen[`${name}, by HEAD`] = [(await send('HEAD', template, input, who, host)).status];
    }
  }
  expect(seen).toEqual(due);
  // Without a handler, or with a rule that admits nobody, no call succeeds.
  expect(Object.values(seen)).toContainEqual([success, 'fits']);
});

test('the operation catalogue lists what each credential may call', async () => {
  for (const [name, make] of Object.entries(credentialsFor(ANY))) {
    const who = await credentialOf(name, make);
    if (refusalOf('listVisibleOperations', who)) continue;
    const listed: string[] = [];
    const query = new URLSearchParams(who.actions && { repository: 'releases' });
    do {
      const { items, next } = await fixtures.must(
        'GET',
        `/operations?${query}`,
        undefined,
        who.secret,
      );
      listed.push(...items.map(({ operationId }: { operationId: string }) => operationId));
      query.set('after', next ?? '');
    } while (query.get('after'));

    // The catalogue cannot know whose upload or key, or which target, a request will name.
    const atBest = { ...who, uploader: 'its own', promotes: true };
    const callable = Object.keys(ROWS).filter(
      (id) => !refusalOf(id, atBest) || (id === 'listServiceDelegations' && who.kind === 'key'),
    );
    expect(
      listed.filter((id) => id in ROWS),
      name,
    ).toEqual(callable.toSorted());
  }
});
