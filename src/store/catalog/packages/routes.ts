import { Answer } from '../../../base/http/api.js';
import { storeApi } from '../../../contracts/store/api.js';
import type { StoreContext } from '../../context.js';
import { handle } from '../../http/handle.js';
import type { StoreRoute } from '../../http/handle.js';
import { serveArtifact } from '../../transfers/download.js';
import { getArtifact, keyOf } from '../artifacts.js';
import { readManifestBytes } from './archive.js';
import { groupPackages, listPackages } from './list.js';
import { parseManifest } from './manifest.js';
import type { Manifest } from './manifest.js';
import { findPackage, registerPackage } from './registry.js';
import { resolvePackage } from './resolve.js';

/** The JSON of `fields` with one more field, whose value is JSON already. */
function withJson(fields: object, name: string, json: string): string {
  return `${JSON.stringify(fields).slice(0, -1)},"${name}":${json}}`;
}

/** The manifest goes out as it was written, since parsing would round its 64-bit numbers. */
function packageJson(row: Manifest & { artifactId: string }): string {
  const { group, name, version, artifactId, manifest } = row;
  return withJson({ group, name, version, artifactId }, 'manifest', manifest);
}

export function packageRoutes(context: StoreContext): StoreRoute[] {
  const { database, blobs } = context;
  const db = database.read;
  return [
    handle(storeApi.registerPackage, async ({ caller, params }) => {
      const key = keyOf(params);
      const artifact = await getArtifact(db, params.repository, params.id);
      const manifest =
        (await findPackage(db, key)) ?? parseManifest(await readManifestBytes(blobs, artifact));
      await database.write(async (tx) => {
        // It may have been deleted while its archive was read.
        await getArtifact(tx, params.repository, params.id);
        await registerPackage(tx, key, manifest, caller.actor);
      });
      return new Answer<never>(200, Buffer.from(packageJson({ ...manifest, ...key })));
    }),

    handle(storeApi.listPackages, async ({ params, query }) => {
      const { items, next } = await listPackages(db, params.repository, query);
      const groups = groupPackages(items, query.groupBy);
      const page = withJson({ next, groups }, 'items', `[${items.map(packageJson).join(',')}]`);
      return new Answer<never>(200, Buffer.from(page));
    }),

    handle(storeApi.resolvePackage, async ({ params, query }) => {
      const { resolved } = await resolvePackage(db, params.repository, query);
      return resolved;
    }),

    handle(storeApi.downloadPackageContent, async (call) => {
      const { artifact, resolved } = await resolvePackage(db, call.params.repository, call.query);
      call.exchange.responseHeaders['x-arkvory-package-version'] = resolved.version;
      return serveArtifact(context, call, artifact);
    }),
  ];
}
