// What every API of the program declares about an operation, whatever its dialect.
import { Type } from '@sinclair/typebox';
import type { Static, TObject, TOptional, TSchema, TUnsafe } from '@sinclair/typebox';

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

export interface Operation {
  readonly id: string;
  readonly summary: string;
  readonly method: Method;
  /** `{name}` stands for one segment; a final `{name*}` for the rest of the path. */
  readonly path: string;
  readonly params?: TObject;
  readonly query?: TObject;
  /** Named in lower case. */
  readonly headers?: TObject;
  /** JSON unless it is `Bytes`. With `Type.Optional`, a missing body reads as `{}`. */
  readonly body?: TSchema;
  /** Answers other than errors, by status. */
  readonly responses: Readonly<Record<number, TSchema>>;
  /** The id of a GET's HEAD twin, where it is not this id followed by `Head`. */
  readonly headId?: string;
  /** Headers of a successful answer, each with its meaning. */
  readonly responseHeaders?: Readonly<Record<string, string>>;
}

export type ByteStream = AsyncIterable<Uint8Array>;

/** A body that is streamed as it is. */
export const Bytes = Type.Unsafe<ByteStream>({ type: 'string', format: 'binary' });
export const PlainText = Type.String();
export const NoBody = Type.Void();

export function Enum<const Value extends string>(values: readonly Value[]): TUnsafe<Value> {
  return Type.Unsafe<Value>({ type: 'string', enum: values });
}

/** Spelled as OpenAPI 3.0 spells it, which the validator understands too. */
export function Nullable<Schema extends TSchema>(schema: Schema): TUnsafe<Static<Schema> | null> {
  const values = schema.enum && { enum: [...schema.enum, null] };
  return Type.Unsafe({ ...schema, ...values, nullable: true });
}

/** An object that refuses fields it does not define. */
export function Strict<Fields extends Record<string, TSchema>>(fields: Fields): TObject<Fields> {
  return Type.Object(fields, { additionalProperties: false });
}

export type TDefaulted<Schema extends TSchema> = TOptional<Schema> & { default: unknown };

/** A field that a client may leave out and that a handler always receives. */
export function Defaulted<Schema extends TSchema>(
  schema: Schema,
  value: Static<Schema>,
): TDefaulted<Schema> {
  return Type.Optional({ ...schema, default: value }) as unknown as TDefaulted<Schema>;
}

export const PATH_PARAMETER = /\{(\w+)(\*?)\}/g;

/** The body of any of an operation's answers. */
export type Output<Op extends Operation> = Static<Op['responses'][keyof Op['responses'] & number]>;
