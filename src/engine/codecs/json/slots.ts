/** The decoded fields of the current record: one slot per field that a stage names. */

export const MAX_SLOTS = 8192;

/** What a slot holds. Values from `FIRST_STRUCTURE` up stand for a nested value's full type. */
export const Kind = {
  ABSENT: 0,
  NULL: 1,
  BOOLEAN: 2,
  /** An integer that a double holds exactly. */
  INTEGER: 3,
  FRACTION: 4,
  TEXT: 5,
  /** A signed 64-bit integer that a double would round. */
  WIDE_INTEGER: 6,
  /** An integer of up to 38 digits, beyond the signed 64-bit range. */
  HUGE_INTEGER: 7,
  OBJECT: 8,
  ARRAY: 9,
  FIRST_STRUCTURE: 10,
} as const;

export const slots = {
  kinds: new Int32Array(MAX_SLOTS),
  /** The value's JSON text in the heap, with its quotes or brackets. */
  starts: new Int32Array(MAX_SLOTS),
  ends: new Int32Array(MAX_SLOTS),
  /** A number or boolean; for text, 1 if it has escapes; for a nested value, 1 if it has spaces. */
  numbers: new Float64Array(MAX_SLOTS),
};

/** Holds the record itself. */
export const RECORD_SLOT = 0;
/** Holds a value only until the next one is read. */
export const SPARE_SLOT = 1;
export const FIRST_FIELD_SLOT = 2;
