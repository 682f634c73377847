import { badPackage } from './archive.js';
import { parseVersion } from './versions.js';

/** What `upack.json` says. */
export interface Manifest {
  group: string;
  name: string;
  version: string;
  /** Its whole text. */
  manifest: string;
}

const MAX_FIELD_LENGTH = 128;
const MAX_DEPTH = 64;
const NAME = /^[\w.-]+$/;
const GROUP = /^([\w.-]+(\/[\w.-]+)*)?$/;

/** Windows PowerShell writes UTF-16 unless told otherwise. The decoder drops the mark. */
const ENCODING_OF_MARK: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

function decode(bytes: Buffer): string {
  const encoding = ENCODING_OF_MARK[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw badPackage('upack.json is not UTF-8 text.');
  }
}

function isNested(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (!isNested(value)) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeperThan(levels - 1, inner));
}

function parseObject(text: string): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw badPackage('upack.json is not valid JSON.');
  }
  if (!isNested(value) || Array.isArray(value)) throw badPackage('upack.json is not an object.');
  if (isDeeperThan(MAX_DEPTH, value)) throw badPackage('upack.json nests over 64 levels deep.');
  return value as Record<string, unknown>;
}

function isField(value: unknown): value is string {
  return typeof value === 'string' && value.length <= MAX_FIELD_LENGTH;
}

export function parseManifest(bytes: Buffer): Manifest {
  const manifest = decode(bytes);
  const { group = '', name, version } = parseObject(manifest);
  if (!isField(name) || !NAME.test(name)) {
    throw badPackage('In upack.json, "name" must be 1 to 128 letters, digits, ".", "_" or "-".');
  }
  if (!isField(version) || !parseVersion(version)) {
    throw badPackage(
      'In upack.json, "version" must be SemVer like 1.2.3, of up to 128 characters.',
    );
  }
  if (!isField(group) || !GROUP.test(group)) {
    throw badPackage('In upack.json, "group" must be names joined by "/", up to 128 characters.');
  }
  return { group, name, version, manifest };
}
