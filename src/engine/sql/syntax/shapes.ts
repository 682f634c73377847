/** The four ways in which a query can run, from the quickest to the most general. */
import type { Step } from '../../codecs/json/fields.js';
import type { QueryField } from './references.js';

/** An expression that is bound and compiled on its own, for the types of just its fields. */
export interface Computed {
  sql: string;
  fields: QueryField[];
  /** Earlier select items, with their aliases, that it may refer to. */
  aliases: string[];
  /** Its outermost operation is a cast, so its type is the same for every record. */
  isCast: boolean;
}

export type Item =
  | { kind: 'star'; excluded: string[] }
  | { kind: 'field'; name: string; path: readonly Step[] }
  | { kind: 'computed'; name: string; value: Computed };

/** One SELECT with a filter, straight from the table. */
export interface SimpleQuery {
  shape: 'simple';
  fields: QueryField[];
  conditions: Computed[];
  items: Item[];
}

/** A query that DuckDB runs as it stands. */
export interface DuckDbQuery {
  /** `chain` is row-wise, and gives each row's number as its last column. */
  shape: 'chain' | 'general';
  sql: string;
  tableName: string;
  fields: QueryField[];
  needsAllFields: boolean;
  /** Why it is not compiled. */
  reason: string;
}

export type Measure = 'count' | 'sum' | 'min' | 'max';

/**
 * A grouped aggregate in two steps. `partial` gives each record's keys and then its measures;
 * rows with equal keys can be combined at any time. `final` makes the result from the groups.
 */
export interface AggregateQuery {
  shape: 'aggregate';
  partial: SimpleQuery;
  keyCount: number;
  measures: Measure[];
  /** Present when `final` is row-wise, for groups that are already complete. */
  final?: SimpleQuery;
  /** Combines partial rows for good, then makes the result. */
  merge: DuckDbQuery;
  /** The query as it was written, for arguments whose types cannot be combined. */
  whole: DuckDbQuery;
}

export type QueryShape = SimpleQuery | DuckDbQuery | AggregateQuery;

export function computedParts({ conditions, items }: SimpleQuery): Computed[] {
  return [
    ...conditions,
    ...items.flatMap((item) => (item.kind === 'computed' ? [item.value] : [])),
  ];
}
