import { strictEqual } from 'node:assert';
import { randomFillSync, randomUUID } from 'node:crypto';
import { open, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import prettyBytes from 'pretty-bytes';
import { openFileSource } from '../../src/base/file-source.js';
import { PART_LIMITS } from '../../src/contracts/store/discovery.js';
import { ArkvoryClient } from '../../src/sdk/index.js';
import type { RepositoryClient } from '../../src/sdk/index.js';
import { medianOf } from '../report.js';
import type { Row } from '../report.js';
import { cli, curl, digestOf, request } from './clients.js';
import { PeakMemory } from './memory.js';
import { inScratchFolder, run, secondsOf } from '../programs.js';
import { arkline, minio, nginx, withServer } from './servers.js';
import type { Server, Starter } from './servers.js';

const NAME = 'large.bin';
const PEERS = { nginx, MinIO: minio };

interface Sample {
  folder: string;
  file: string;
  size: number;
  sha256: string;
  /** The same bytes cut up, since curl cannot send a range of a file. */
  parts: { file: string; sha256: string }[];
}

type Transfer = (server: Server, sample: Sample) => Promise<unknown>;

async function digestOfFile(file: string): Promise<string> {
  return digestOf((await openFileSource(file)).stream());
}

async function makeSample(folder: string, mebibytes: number): Promise<Sample> {
  const file = join(folder, NAME);
  const handle = await open(file, 'w');
  const block = Buffer.alloc(2 ** 20);
  for (let count = 0; count < mebibytes; count++) await handle.writeFile(randomFillSync(block));
  await handle.close();

  await run('split', ['-b', String(PART_LIMITS.partBytes), '-a', '4', file, join(folder, 'part-')]);
  const parts: Sample['parts'] = [];
  for (const name of (await readdir(folder)).filter((name) => name !== NAME).sort()) {
    parts.push({ file: join(folder, name), sha256: await digestOfFile(join(folder, name)) });
  }
  // Writing the sample back must not take the disk from a measurement.
  await run('sync', ['--file-system', file]);
  return { folder, file, size: mebibytes * 2 ** 20, sha256: await digestOfFile(file), parts };
}

function repositoryOf({ url, token }: Server): RepositoryClient {
  return new ArkvoryClient(url, () => token).inRepository('releases');
}

async function requireStored(server: Server, { sha256 }: Sample): Promise<void> {
  strictEqual(await digestOf((await request(server, 'GET', NAME)).body!), sha256);
}

async function speedOf(transfer: Transfer, server: Server, sample: Sample): Promise<number> {
  return sample.size / 1e9 / (await secondsOf(() => transfer(server, sample)));
}

const putByCurl: Transfer = (server, { file }) =>
  curl(server, ['--upload-file', file, server.url + server.pathOf('PUT', NAME)]);

const putPartsByCurl: Transfer = async (server, { folder, size, sha256, parts }) => {
  const { uploads, assets } = repositoryOf(server);
  const { id } = await uploads.create({ name: NAME, size: String(size), sha256 }, randomUUID());
  const requests = parts.map(
    (part, index) => `
      url = "${server.url}/api/v1/repositories/releases/uploads/${id}/parts/${index}"
      upload-file = "${part.file}"
      header = "Authorization: Bearer ${server.token}"
      header = "X-Content-SHA256: ${part.sha256}"`,
  );
  const list = join(folder, 'requests.txt');
  await writeFile(list, requests.join('\nnext\n'));
  await run('curl', ['--silent', '--parallel', '--parallel-max', '4', '--config', list]);
  await uploads.complete(id);
  await assets.set({ path: NAME, artifactId: id, expectedRevision: 0 });
};

const putWholeBySdk: Transfer = async (server, { file, size }) => {
  const { uploads, assets } = repositoryOf(server);
  const descriptor = { name: NAME, size: String(size), sha256: await digestOfFile(file) };
  const { id } = await uploads.create(descriptor, randomUUID());
  await uploads.putContent(id, await openFileSource(file));
  await assets.set({ path: NAME, artifactId: id, expectedRevision: 0 });
};

/** The SDK and the CLI hash the file within their time; curl's hashes are made beforehand. */
const UPLOADS: Record<string, Transfer> = {
  'whole, curl': putByCurl,
  'in parts, curl': putPartsByCurl,
  'whole, SDK': putWholeBySdk,
  'in parts, SDK': async (server, { file }) =>
    repositoryOf(server).assets.put(NAME, await openFileSource(file)),
  'in parts, CLI': (server, { file }) => cli(server, ['put', file, NAME]),
};

async function uploadRows(sample: Sample, title: string, memory: PeakMemory): Promise<Row[]> {
  // Each run has an empty server, which therefore cannot know the content already.
  const measure = (start: Starter, upload: Transfer): Promise<number> =>
    medianOf(() =>
      withServer(start, async (server) => {
        const speed = await speedOf(upload, server, sample);
        await requireStored(server, sample);
        if (start === arkline) await memory.note(server);
        return speed;
      }),
    );

  const peers: Row['peers'] = {};
  for (const [name, start] of Object.entries(PEERS)) peers[name] = await measure(start, putByCurl);
  const targets = [{ atLeast: 0.9, peer: 'nginx' }];
  const rows: Row[] = [];
  for (const [way, upload] of Object.entries(UPLOADS)) {
    const ours = await measure(arkline, upload);
    rows.push({ work: `${title}, ${way}`, unit: 'GB/s', ours, peers, targets });
  }
  return rows;
}

function getByCurl(server: Server, out: string): Promise<string> {
  const url = server.url + server.pathOf('GET', NAME);
  return curl(server, ['--output', out, '--write-out', '%{size_download}', url]);
}

const discardByCurl: Transfer = async (server, { size }) =>
  strictEqual(Number(await getByCurl(server, '/dev/null')), size);

const discardBySdk: Transfer = async (server, { size }) => {
  let received = 0;
  const { body } = await repositoryOf(server).assets.download(NAME);
  for await (const chunk of body) received += chunk.length;
  strictEqual(received, size);
};

async function downloadRows(sample: Sample, title: string, memory: PeakMemory): Promise<Row[]> {
  const copy = join(sample.folder, 'copy.bin');
  const saveByCurl: Transfer = (server) => getByCurl(server, copy).then(() => run('sync', [copy]));
  const saveByCli: Transfer = (server) => cli(server, ['get', NAME, copy]);

  const measure = (
    start: Starter,
    save: Transfer,
  ): Promise<Record<'curl' | 'sdk' | 'file', number>> =>
    withServer(start, async (server) => {
      await putByCurl(server, sample);
      await run('sync', ['--file-system', sample.file]);
      await requireStored(server, sample);
      const curl = await medianOf(() => speedOf(discardByCurl, server, sample));
      const file = await medianOf(async () => {
        const speed = await speedOf(save, server, sample);
        strictEqual(await digestOfFile(copy), sample.sha256);
        await rm(copy);
        return speed;
      });
      if (start !== arkline) return { curl, sdk: curl, file };
      const sdk = await medianOf(() => speedOf(discardBySdk, server, sample));
      await memory.note(server);
      return { curl, sdk, file };
    });

  const ours = await measure(arkline, saveByCli);
  const [byNginx, byMinio] = [await measure(nginx, saveByCurl), await measure(minio, saveByCurl)];
  const row = (way: string, figure: keyof typeof ours): Row => ({
    work: `${title}, ${way}`,
    unit: 'GB/s',
    ours: ours[figure],
    peers: { nginx: byNginx[figure], MinIO: byMinio[figure] },
    targets: [
      { atLeast: 1.5, peer: 'MinIO' },
      { atLeast: 1, peer: 'nginx' },
    ],
  });
  return [
    row('curl', 'curl'),
    row('SDK, SHA-256 checked (peers: curl, unchecked)', 'sdk'),
    row('CLI, checked, to a synced file (peers: curl and sync)', 'file'),
  ];
}

/** Downloads and uploads of one file through HTTP, the SDK and the CLI, beside nginx and MinIO. */
export function benchLargeFiles(mebibytes = 2048): Promise<Row[]> {
  return inScratchFolder(async (folder) => {
    const sample = await makeSample(folder, mebibytes);
    const size = prettyBytes(sample.size, { binary: true });
    const memory = new PeakMemory();
    return [
      ...(await downloadRows(sample, `Download ${size}`, memory)),
      ...(await uploadRows(sample, `Upload ${size}`, memory)),
      memory.row(`moving ${size}`),
    ];
  });
}
