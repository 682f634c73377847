import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { ZipFile } from 'yazl';
import { identityOf, unique } from './identity.js';
import type { TestStore } from './store.js';
import { sha256 } from './store.js';

/** `entries` are by name: the content, or the content and yazl's options. */
export function zip(entries: Record<string, string | Buffer | [string | Buffer, object]>) {
  const archive = new ZipFile();
  for (const [name, entry] of Object.entries(entries)) {
    const [content, options] = Array.isArray(entry) ? entry : [entry];
    archive.addBuffer(Buffer.from(content), name, options);
  }
  archive.end();
  return buffer(archive.outputStream);
}

export function upack(manifest: object, content = 'content') {
  return zip({ 'upack.json': JSON.stringify(manifest), 'package/file.txt': content });
}

/** One repository, as the holder of `token`. A path is relative to the repository. */
export function repositoryAt(store: TestStore, name: string, token: string) {
  const base = `/api/v1/repositories/${name}`;
  const identity = identityOf(store);
  const call = (method: string, path: string, json?: unknown) =>
    identity.call(method, `/repositories/${name}${path}`, json, token);
  const must = (method: string, path: string, json?: unknown) =>
    identity.must(method, `/repositories/${name}${path}`, json, token);
  const get = (path: string, query: Record<string, string> = {}) =>
    must('GET', `${path}?${new URLSearchParams(query)}`);

  /** Every item of a list, following its cursors. */
  const all = async (path: string, query: Record<string, string> = {}) => {
    let page = await get(path, query);
    const items = [...page.items];
    while (page.next !== null) {
      page = await get(path, { ...query, after: page.next });
      items.push(...page.items);
    }
    return items;
  };

  const reserve = async (fields: object, body: Buffer) => {
    const descriptor = { name: 'file.bin', size: String(body.length), sha256: sha256(body) };
    const { id } = await must('POST', '/uploads', { ...descriptor, ...fields });
    return { id: id as string, path: `/artifacts/${id}` };
  };

  const send = async (path: string, body: Buffer) => {
    const headers = { 'x-content-sha256': sha256(body) };
    const { status } = await store.request('PUT', base + path, { token, body, headers });
    if (status >= 300) throw new Error(`PUT ${path} gave ${status}.`);
  };

  const publish = async (fields = {}, content: string | Buffer = randomUUID()) => {
    const artifact = await reserve(fields, Buffer.from(content));
    await send(`/uploads/${artifact.id}/content`, Buffer.from(content));
    return artifact;
  };

  const publishPackage = async (manifest: object, content?: string) => {
    const artifact = await publish({}, await upack(manifest, content));
    await must('POST', `${artifact.path}/package`);
    return artifact;
  };

  const put = (path: string, body: string) =>
    store.request('PUT', `${base}/raw/${path}`, { token, body });

  const remove = ({ path }: { path: string }, expectedAnnotationRevision = 0) =>
    must('DELETE', path, { expectedAnnotationRevision });

  return { name, token, call, must, get, all, reserve, send, publish, publishPackage, put, remove };
}

export type TestRepository = ReturnType<typeof repositoryAt>;

/** Two empty repositories, and one new user who manages both. */
export async function newRepositories(store: TestStore) {
  const [first, second] = [unique('first'), unique('second')];
  const user = await identityOf(store).newUser({ [first]: 'manage', [second]: 'manage' });
  return {
    repo: repositoryAt(store, first, user.session),
    other: repositoryAt(store, second, user.session),
    actor: `user:${user.name}`,
  };
}
