// Real objects for the requests to act on, so that an allowed one succeeds.
import { upack } from '../../support/catalog.js';
import { identityOf, unique } from '../../support/identity.js';
import { RELEASES, sha256 } from '../../support/store.js';
import type { TestStore } from '../../support/store.js';
import type { Credential } from './credentials.js';

const R = '/repositories/releases';

export const CONTENT = 'content';
export const DESCRIPTOR = { name: 'a.txt', size: String(CONTENT.length), sha256: sha256(CONTENT) };
export const PART = {
  body: CONTENT,
  headers: { 'content-type': 'application/octet-stream', 'x-content-sha256': sha256(CONTENT) },
};

function lazy<Value>(make: () => Promise<Value>) {
  let value: Promise<Value> | undefined;
  return () => (value ??= make());
}

export function fixturesOf(store: TestStore) {
  const identity = identityOf(store);
  const { must } = identity;

  const upload = async ({ uploader }: Credential): Promise<string> =>
    (await must('POST', `${R}/uploads`, DESCRIPTOR, uploader)).id;

  const uploadWithPart = async (who: Credential) => {
    const id = await upload(who);
    await store.request('PUT', `${RELEASES}/uploads/${id}/parts/0`, {
      ...PART,
      token: who.uploader,
    });
    return id;
  };

  const job = async (who: Credential): Promise<string> => {
    const path = `${R}/uploads/${await uploadWithPart(who)}/complete-async`;
    return (await must('POST', path, undefined, who.uploader)).id;
  };

  const artifact = async (body: Buffer = Buffer.from(CONTENT)): Promise<string> =>
    (await store.request('PUT', `${await store.reserve(body)}/content`, { ...PART, body })).json.id;

  const archive = async (name: string) => artifact(await upack({ name, version: '1.0.0' }));

  /** The package `tool`, with an entry in each list and history that an artifact has. */
  const sharedArtifact = lazy(async () => {
    const id = await archive('tool');
    const path = `${R}/artifacts/${id}`;
    const items = [{ name: 'sbom', kind: 'sbom', artifactId: await artifact(), description: '' }];
    await must('POST', `${path}/package`);
    await must('PUT', `${path}/stages/tested`);
    await must('PUT', `${path}/attachments`, { expectedRevision: 0, items });
    return id;
  });

  /** A path at revision 2. */
  const asset = async () => {
    const path = unique('file');
    for (const body of ['first', 'second']) {
      await store.request('PUT', `${RELEASES}/raw/${path}`, { body });
    }
    return path;
  };

  const link = (artifactId: string, token?: string) =>
    must('POST', `${R}/artifacts/${artifactId}/links`, undefined, token);

  /** A user in a group, for administrators to work on. */
  const someone = lazy(async () => {
    const user = await identity.newUser();
    return { ...user, groupId: user.group.split('/').at(-1)! };
  });

  const delegate = (keyId: string, accountId: string, actions: string[]) => {
    const body = { expectedRevision: 0, actions, ceiling: [] };
    return must('PUT', `/api-keys/${keyId}/delegations/${accountId}`, body);
  };

  /** A service account with a key, on which the caller has its delegation, if it has one. */
  const target = async (who: Credential) => {
    const { id: keyId, accountId } = await identity.keyWith();
    if (who.delegated) await delegate(who.keyId!, accountId, who.delegated);
    return { keyId, accountId };
  };

  return {
    ...identity,
    store,
    upload,
    uploadWithPart,
    job,
    artifact,
    archive,
    sharedArtifact,
    asset,
    link,
    someone,
    delegate,
    target,
  };
}

export type Fixtures = ReturnType<typeof fixturesOf>;
