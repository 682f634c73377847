// Checks a UPack archive from its directory alone. Nothing but the manifest is ever unpacked.
import { hash } from 'node:crypto';
import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { fromRandomAccessReaderPromise, getFileNameLowLevel, validateFileName } from 'yauzl';
import type { Entry, ZipFile } from 'yauzl';
import type { Blobs } from '../../blobs/blobs.js';
import type { Digest } from '../../blobs/content.js';
import { StoreError } from '../../errors.js';
import { BlobReader } from './blob-reader.js';

const MAX_ENTRIES = 100_000;
const MAX_UNPACKED_BYTES = 100 * 2 ** 30;
const MAX_DIRECTORY_BYTES = 32 * 2 ** 20;
const MAX_MANIFEST_BYTES = 64 * 1024;

const FILE_TYPE = 0o170000;
const SYMBOLIC_LINK = 0o120000;

export function badPackage(message: string): StoreError {
  return new StoreError('validation', { message, details: [{ field: 'id', problem: 'invalid' }] });
}

/** Returns the path that the entry would be unpacked to. */
function checkEntry(entry: Entry): string {
  // Some Windows tools separate with backslashes, which this turns into slashes.
  const { generalPurposeBitFlag: flags, fileNameRaw, extraFields } = entry;
  const name = getFileNameLowLevel(flags, fileNameRaw, extraFields, false);
  if (validateFileName(name)) throw badPackage('An entry has an absolute name, or one with "..".');
  if (entry.isEncrypted()) throw badPackage('An entry is encrypted.');
  if (((entry.externalFileAttributes >>> 16) & FILE_TYPE) === SYMBOLIC_LINK) {
    throw badPackage('An entry is a symbolic link.');
  }
  return posix.normalize(`${name}/`).slice(0, -1);
}

async function findManifest(zip: ZipFile): Promise<Entry> {
  if (zip.entryCount > MAX_ENTRIES) throw badPackage('The archive has over 100,000 entries.');
  const seen = new Set<string>();
  let unpackedBytes = 0;
  let directoryBytes = 0;
  let manifest: Entry | undefined;
  for await (const entry of zip.eachEntry()) {
    unpackedBytes += entry.uncompressedSize;
    if (unpackedBytes > MAX_UNPACKED_BYTES)
      throw badPackage('The archive unpacks to over 100 GiB.');
    directoryBytes += entry.fileNameLength + entry.extraFieldLength + entry.fileCommentLength;
    if (directoryBytes > MAX_DIRECTORY_BYTES) {
      throw badPackage("The entries' names and attributes take over 32 MiB.");
    }
    const path = checkEntry(entry);
    // Digests keep the memory small however long the names are.
    const digest = hash('sha256', path, 'base64');
    if (seen.has(digest)) throw badPackage('Two entries have the same name.');
    seen.add(digest);
    if (path === 'upack.json') manifest = entry;
  }
  if (!manifest) throw badPackage('The archive has no upack.json at its root.');
  return manifest;
}

async function unpackManifest(zip: ZipFile, entry: Entry): Promise<Buffer> {
  // Compression can add a little to a file, but never doubles it.
  if (Math.max(entry.uncompressedSize, entry.compressedSize / 2) > MAX_MANIFEST_BYTES) {
    throw badPackage('upack.json is larger than 64 KiB.');
  }
  if (!entry.canDecodeFileData()) throw badPackage('upack.json must be stored or deflated.');
  const bytes = await buffer(await zip.openReadStreamPromise(entry));
  if (crc32(bytes) !== entry.crc32) throw badPackage('upack.json fails its checksum.');
  return bytes;
}

export async function readManifestBytes(blobs: Blobs, blob: Digest): Promise<Buffer> {
  const reader = new BlobReader(blobs, blob);
  try {
    const options = { autoClose: false, decodeStrings: false };
    const zip = await fromRandomAccessReaderPromise(reader, blob.size, options);
    return await unpackManifest(zip, await findManifest(zip));
  } catch (error) {
    if (reader.failure || error instanceof StoreError) throw error;
    throw badPackage('The artifact is not a ZIP archive, or is a damaged one.');
  }
}
