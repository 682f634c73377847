// Values and list conventions that several features share.
import { Type } from '@sinclair/typebox';
import type { TArray, TInteger, TObject, TSchema, TString, TUnsafe } from '@sinclair/typebox';
import type { Static } from '@sinclair/typebox';
import { Defaulted, Nullable } from '../operation.js';
import type { TDefaulted } from '../operation.js';

export const MAX_OBJECT_BYTES = 10_737_418_240_000;
export const MAX_PAGE_SIZE = 100;
export const MAX_JSON_BYTES = 64 * 1024;
const MAX_REVISION = 2_147_483_647;

// Patterns match by code point, so the surrogate range catches only halves of a pair.
const UNPRINTABLE = '\\x00-\\x1f\\x7f-\\x9f\\ud800-\\udfff';
const PATH_SEGMENT = `(?!\\.\\.?(?:/|$))[^/\\\\:${UNPRINTABLE}]+`;

/** Free text that every database can hold: no NUL and no half of a surrogate pair. */
export function Text(minLength: number, maxLength: number): TString {
  return Type.String({ minLength, maxLength, pattern: '^[^\\x00\\ud800-\\udfff]*$' });
}

export const Id = Type.String({
  title: 'id',
  pattern: '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$',
});
export const Time = Type.String({ format: 'date-time' });
export const Sha256 = Type.String({ title: 'SHA-256', pattern: '^[0-9a-f]{64}$' });
export const ByteCount = Type.String({
  title: 'size',
  pattern: '^(0|[1-9][0-9]{0,15})$',
  description: 'A number of bytes, in decimal.',
});
export const Sequence = Type.String({
  pattern: '^(0|[1-9][0-9]{0,18})$',
  description: 'A position in a journal, in decimal.',
});
export const Revision = Type.Integer({ minimum: 0, maximum: MAX_REVISION });
export const ExpectedRevision = Type.Integer({ minimum: 0, maximum: MAX_REVISION - 1 });

export const RepositoryName = Type.String({ pattern: '^[a-z0-9][a-z0-9_-]{0,63}$' });
export const AccountName = Type.String({
  minLength: 3,
  maxLength: 64,
  pattern: '^[a-zA-Z0-9_.-]*$',
});
export const StageName = Type.String({ pattern: '^[a-z0-9][a-z0-9_.-]{0,31}$' });
export const FileName = Type.String({
  minLength: 1,
  maxLength: 240,
  pattern: `^(?!\\.\\.?$)[^/\\\\${UNPRINTABLE}]*$`,
});
export const AssetPath = Type.String({
  minLength: 1,
  maxLength: 1024,
  pattern: `^${PATH_SEGMENT}(?:/${PATH_SEGMENT})*$`,
});
export const PartIndex = Type.Integer({ minimum: 0, maximum: 9999 });

export const Label = Type.String({ minLength: 1, maxLength: 64, pattern: '^[\\p{L}\\p{N}_.:-]*$' });
export const Labels = Type.Array(Label, { maxItems: 32 });
export const MetadataKey = Type.String({
  pattern: '^(?!(constructor|prototype)$)[a-zA-Z][a-zA-Z0-9_.-]{0,63}$',
});
export const Metadata = Type.Unsafe<Record<string, string>>({
  type: 'object',
  maxProperties: 32,
  propertyNames: MetadataKey,
  additionalProperties: Text(0, 1024),
});

export const JsonObject = Type.Unsafe<Record<string, unknown>>({ type: 'object' });

export const IdempotencyHeaders = Type.Object({
  'idempotency-key': Type.String({ minLength: 1, maxLength: 128, pattern: '^[A-Za-z0-9_.:-]*$' }),
});

export const Cursor = Text(1, 8192);

export function Limit(usual: number): TDefaulted<TInteger> {
  return Defaulted(Type.Integer({ minimum: 1, maximum: MAX_PAGE_SIZE }), usual);
}

/** Query fields of a list in the order of an opaque cursor, an id or a journal. */
export const paged = { after: Type.Optional(Cursor), limit: Limit(50) };
export const pagedById = { after: Type.Optional(Id), limit: Limit(50) };
export const pagedBySequence = { after: Defaulted(Sequence, '0'), limit: Limit(100) };

/** Query fields of a history, newest first. `after` is another name for `before`. */
export const pagedByRevision = { before: Type.Optional(Revision), after: Type.Optional(Revision) };

/** Query fields of a bounded list that comes whole unless a `limit` is given. */
export const pagedOnRequest = {
  after: Type.Optional(Cursor),
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: MAX_PAGE_SIZE })),
};

type TPage<Item extends TSchema, Next extends TSchema> = TObject<{
  items: TArray<Item>;
  next: TUnsafe<Static<Next> | null>;
}>;

export function Page<Item extends TSchema>(item: Item): TPage<Item, TString> {
  return Type.Object({ items: Type.Array(item), next: Nullable(Type.String()) });
}

export function HistoryPage<Item extends TSchema>(item: Item): TPage<Item, TInteger> {
  return Type.Object({ items: Type.Array(item), next: Nullable(Revision) });
}
