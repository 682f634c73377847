import { readFile } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { Type } from '@sinclair/typebox';
import type { Static } from '@sinclair/typebox';
import { ConfigurationError, messageOf } from '../../base/errors.js';
import { RequestFault } from '../../base/http/faults.js';
import { bodyChecker } from '../../base/http/validation.js';
import { Enum, Strict } from '../../contracts/operation.js';
import { RepositoryName, Text } from '../../contracts/store/values.js';
import type { CredentialSource } from './authenticator.js';
import type { Caller } from './caller.js';
import { rightsOfGrants } from './rights.js';

const FileKey = Strict({
  id: Text(1, 128),
  sha256: Type.String({ pattern: '^[0-9a-fA-F]{64}$' }),
  repositories: Type.Array(RepositoryName),
  permissions: Type.Array(Enum(['read', 'write'])),
  administrator: Type.Optional(Type.Boolean()),
  serviceAdministrator: Type.Optional(Type.Boolean()),
});
export type FileKey = Static<typeof FileKey>;

const checkKeys = bodyChecker(Type.Array(FileKey));

async function readKeys(path: string, label: string): Promise<FileKey[]> {
  try {
    return checkKeys(JSON.parse((await readFile(path, 'utf8')).trim())) as FileKey[];
  } catch (error) {
    const cause =
      error instanceof RequestFault
        ? error.problems.map(({ field, problem }) => `${field || '/'}: ${problem}`).join(', ')
        : messageOf(error);
    throw new ConfigurationError(`${label} (${path}) must be a JSON array of keys: ${cause}`);
  }
}

function toCaller(key: FileKey): Caller {
  const grants = key.repositories.flatMap((repository) =>
    key.permissions.map((level) => ({ repository, level })),
  );
  return {
    id: key.id,
    owner: `file-key:${key.id}`,
    actor: `file-key:${key.id}`,
    credential: 'file-key',
    credentialId: key.id,
    secretHash: key.sha256.toLowerCase(),
    expiresAt: Infinity,
    administrator: key.administrator ?? false,
    serviceAdministrator: key.serviceAdministrator ?? false,
    rights: rightsOfGrants(grants),
  };
}

/** Reads the installation's own keys file, and the operator's if there is one. */
export async function readFileKeys(ownFile: string, extraFile?: string): Promise<FileKey[]> {
  return [
    ...(await readKeys(ownFile, 'The keys file')),
    ...(extraFile ? await readKeys(extraFile, 'ARKVORY_KEYS_FILE') : []),
  ];
}

export function fileKeySource(keys: FileKey[]): CredentialSource {
  const callers = new Map<string, Caller>();
  for (const caller of keys.map(toCaller)) {
    const other = callers.get(caller.secretHash);
    if (other && !isDeepStrictEqual(other, caller)) {
      throw new ConfigurationError(`The file keys ${other.id} and ${caller.id} share one secret.`);
    }
    callers.set(caller.secretHash, caller);
  }
  return (_db, secretHash) => callers.get(secretHash);
}
