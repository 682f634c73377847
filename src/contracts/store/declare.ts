import { Type } from '@sinclair/typebox';
import type { Static, TObject } from '@sinclair/typebox';
import { Enum, PATH_PARAMETER } from '../operation.js';
import type { Operation } from '../operation.js';
import type { AccessRule } from './access.js';
import { AssetPath, Id, PartIndex, RepositoryName, StageName } from './values.js';

export const V1 = '/api/v1';
export const REPOSITORY = `${V1}/repositories/{repository}` as const;
export const ARTIFACT = `${REPOSITORY}/artifacts/{id}` as const;

export const Surface = Enum([
  'discovery',
  'identity',
  'catalog',
  'transfers',
  'administration',
  'operations',
]);
export type Surface = Static<typeof Surface>;

/** What a client may do when it did not get the answer. */
export const RetryClass = Enum([
  'read',
  'idempotent',
  'idempotency-key',
  'compare-and-swap',
  'reconcile-upload',
  'reconcile-job',
  'never-automatic',
]);
export type RetryClass = Static<typeof RetryClass>;

export interface StoreOperation extends Operation {
  readonly surface: Surface;
  readonly retry: RetryClass;
  readonly access: AccessRule;
}

/** A path parameter has the same meaning, and so the same schema, wherever it appears. */
const PARAMETERS = {
  repository: RepositoryName,
  id: Id,
  userId: Id,
  tokenId: Id,
  accountId: Id,
  linkId: Id,
  index: PartIndex,
  stage: StageName,
  assetPath: AssetPath,
};
type ParameterName = keyof typeof PARAMETERS;

type NamesIn<Path> = Path extends `${string}{${infer Name}}${infer Rest}`
  ? (Name extends `${infer Bare}*` ? Bare : Name) | NamesIn<Rest>
  : never;

type ParamsOf<Path> = TObject<Pick<typeof PARAMETERS, NamesIn<Path> & ParameterName>>;

type Declaration = Omit<StoreOperation, 'id' | 'surface' | 'params'>;

export type Declared<Declarations extends Record<string, Declaration>> = {
  [Name in keyof Declarations & string]: Declarations[Name] & {
    id: Name;
    surface: Surface;
    params: ParamsOf<Declarations[Name]['path']>;
  };
};

function paramsOf(path: string): TObject {
  const names = [...path.matchAll(PATH_PARAMETER)].map(([, name]) => name as ParameterName);
  return Type.Object(Object.fromEntries(names.map((name) => [name, PARAMETERS[name]])));
}

/** A misspelt filter must not pass for no filter, so a query is strict unless it says otherwise. */
function strict(query: TObject | undefined): TObject | undefined {
  return query && { additionalProperties: false, ...query };
}

/** Declares operations of one surface. Each key is an operation id. */
export function declareOperations<const Declarations extends Record<string, Declaration>>(
  surface: Surface,
  declarations: Declarations,
): Declared<Declarations> {
  const operations = Object.entries(declarations).map(([id, declaration]) => [
    id,
    {
      ...declaration,
      id,
      surface,
      params: paramsOf(declaration.path),
      query: strict(declaration.query),
    },
  ]);
  return Object.fromEntries(operations);
}
