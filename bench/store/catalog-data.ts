// A repository as years of CI builds would leave it, written by the store's own code.
import { hash } from 'node:crypto';
import { Background } from '../../src/base/background.js';
import { Database } from '../../src/base/database/database.js';
import { migrate } from '../../src/base/database/migrate.js';
import { openSqlite } from '../../src/base/database/sqlite.js';
import { createTerminalLog } from '../../src/base/log.js';
import { Blobs } from '../../src/store/blobs/blobs.js';
import { LocalSegments } from '../../src/store/blobs/local-segments.js';
import { keyOf } from '../../src/store/catalog/artifacts.js';
import { pointAsset } from '../../src/store/catalog/assets.js';
import { addPackage } from '../../src/store/catalog/packages/registry.js';
import { addStage } from '../../src/store/catalog/promotions/stages.js';
import { publish } from '../../src/store/catalog/publish.js';
import { Indexer } from '../../src/store/catalog/search/indexer.js';
import type { Tx } from '../../src/store/database.js';
import { Layout } from '../../src/store/layout.js';
import { MIGRATIONS } from '../../src/store/schema.js';
import type { Tables } from '../../src/store/schema.js';

const BUILDS_PER_WRITE = 5000;
const PLATFORMS = ['linux-x64', 'linux-arm64', 'windows-x64', 'macos-arm64'];
const BYTES = Buffer.from('content');
const CONTENT = { bytes: BYTES, size: BYTES.length, sha256: hash('sha256', BYTES) };
const repository = 'releases';
const actor = 'user:ci';

export function commitOf(build: number): string {
  return hash('sha1', String(build));
}

/** Every twentieth build is a version of `platform`. The others belong to 997 services. */
export function serviceOf(build: number): string {
  return build % 20 === 0 ? 'platform' : `service-${build % 997}`;
}

export function groupOf(service: string): string {
  return `team-${service.at(-1)}`;
}

function versionOf(build: number): string {
  const release = `${Math.floor(build / 10_000)}.${Math.floor(build / 100) % 100}.${build % 100}`;
  return build % 3 === 0 ? `${release}-rc.1` : release;
}

export function fileNameOf(build: number): string {
  return `${serviceOf(build)}-${versionOf(build)}-${PLATFORMS[build % 4]}.tar.gz`;
}

/** A fifth of the builds are packages, half have a path, and half of `platform` has a stage. */
async function addBuild(blobs: Blobs, tx: Tx, build: number): Promise<void> {
  const name = fileNameOf(build);
  const service = serviceOf(build);
  const labels = [build % 4 < 2 ? 'nightly' : 'tested', `ticket-${build % 100_000}`];
  const metadata = { commit: commitOf(build), branch: build % 7 === 0 ? `fix/${build}` : 'main' };
  const publication = { repository, content: CONTENT, name, labels, metadata, actor };
  const artifact = keyOf(await publish({ blobs }, tx, publication));
  if (build % 2 === 0) {
    pointAsset(tx, { ...artifact, path: `${service}/${name}`, expectedRevision: 0, actor });
  }
  if (build % 5 === 0) {
    const identity = { group: groupOf(service), name: service, version: versionOf(build) };
    addPackage(tx, artifact, { ...identity, manifest: JSON.stringify(identity) }, actor);
  }
  if (build % 40 === 0) await addStage(tx, artifact, { stage: 'qa', comment: null, actor });
}

export async function fillCatalog(data: string, builds: number): Promise<void> {
  const layout = new Layout(data);
  await layout.prepare();
  const database = new Database<Tables>(await openSqlite(layout.database));
  try {
    await migrate(database, MIGRATIONS);
    const { signal } = new AbortController();
    const background = new Background(createTerminalLog('error'), signal);
    const blobs = new Blobs(database, new LocalSegments(layout), background);
    const indexer = new Indexer(database, signal);
    for (let first = 0; first < builds; first += BUILDS_PER_WRITE) {
      const end = Math.min(builds, first + BUILDS_PER_WRITE);
      await database.write(async (tx) => {
        for (let build = first; build < end; build++) await addBuild(blobs, tx, build);
      });
      await indexer.catchUp();
    }
  } finally {
    await database.close();
  }
}
