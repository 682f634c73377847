import { storeApi } from '../../contracts/store/api.js';
import type { StoreContext } from '../context.js';
import { handle } from '../http/handle.js';
import type { StoreRoute } from '../http/handle.js';
import { getArtifact, keyOf, listArtifacts, toArtifact } from './artifacts.js';
import { deleteArtifact, inspectDeletion } from './deletion.js';
import { addReference, removeReference } from './references.js';

export function artifactRoutes({ database }: StoreContext): StoreRoute[] {
  const db = database.read;
  return [
    handle(storeApi.listArtifacts, async ({ params, query }) => {
      const items = (await listArtifacts(db, params.repository, query)).map(toArtifact);
      // In this list a full page always has a cursor, even if it is the last.
      return { items, next: items[query.limit - 1]?.id ?? null };
    }),

    handle(storeApi.getArtifact, async ({ params }) =>
      toArtifact(await getArtifact(db, params.repository, params.id)),
    ),

    handle(storeApi.addReference, ({ caller: { owner, actor }, params, body: { key } }) =>
      database.write((tx) => addReference(tx, { ...keyOf(params), owner, key }, actor)),
    ),

    handle(storeApi.removeReference, ({ caller: { owner, actor }, params, body: { key } }) =>
      database.write((tx) => removeReference(tx, { ...keyOf(params), owner, key }, actor)),
    ),

    handle(storeApi.inspectArtifactDeletion, async ({ params }) =>
      inspectDeletion(db, await getArtifact(db, params.repository, params.id)),
    ),

    handle(storeApi.deleteArtifact, ({ caller: { actor }, params, body }) =>
      database.write((tx) => deleteArtifact(tx, keyOf(params), { ...body, actor })),
    ),
  ];
}
