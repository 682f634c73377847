/** Asks DuckDB whether a query binds for given column types, without running it. */
import { type FlowColumn, nullOf, ROW_COLUMN, withTable } from './duckdb/flow.js';
import { causeOf } from './duckdb/instances.js';
import type { Session } from './duckdb/session.js';
import { quoteName } from './quote.js';
import { NULL_TYPE } from './structure.js';
import { QueryError } from './syntax/parse.js';
import { type QueryField, requiredFields } from './syntax/references.js';

/** Complaints that no record's types could answer. */
const MISTAKES = [
  /must appear in the GROUP BY clause|cannot be nested|cannot contain|term out of range/,
  /Type with name .* does not exist|Table with name .* does not exist|Referenced table/,
  /Set operations can only apply to expressions with the same number/,
  /No function matches the given name and argument types '\w+\((("NULL"|\w+_LITERAL)(, )?)*\)'/,
];
const NULL_CANDIDATES = ['BIGINT', 'VARCHAR', 'TIMESTAMP'];
const MOST_COLUMNS_TRIED_ALONE = 8;

export interface TableQuery {
  sql: string;
  tableName: string;
}

/** The query over one row of stand-ins for the columns. */
export function overStandIns(query: TableQuery, columns: readonly FlowColumn[]): string {
  const standIns = columns.map(({ name, type }) => `${nullOf(type)} AS ${quoteName(name)}`);
  const row = `SELECT ${[...standIns, `0 AS ${ROW_COLUMN}`].join(', ')}`;
  return withTable(query.tableName, row, query.sql);
}

/** Throws for a mistake that would fail every record. */
export async function checkQuery(
  session: Session,
  query: TableQuery,
  fields: readonly QueryField[],
): Promise<void> {
  const certain = requiredFields(fields);
  const columns = certain.map(({ column }) => ({ name: column, type: NULL_TYPE }));
  const [answer] = await session.bind([overStandIns(query, columns)]);
  if (answer?.error && MISTAKES.some((mistake) => mistake.test(answer.error_message))) {
    throw new QueryError(causeOf(answer.error_message));
  }
}

export type Binding<Column, Plan> = { columns: Column[]; plan: Plan } | { complaint: string };

/**
 * A missing field is a NULL of no type, for which DuckDB cannot always pick among a function's
 * overloads. Where that is what stops the query, this gives such columns a type that works.
 */
export async function bindWithNulls<Column extends FlowColumn, Plan>(
  session: Session,
  columns: Column[],
  sqlFor: (columns: Column[]) => string,
): Promise<Binding<Column, Plan>> {
  const [answer] = await session.bind<{ plans: Plan[] }>([sqlFor(columns)]);
  if (!answer!.error) return { columns, plan: answer!.plans[0]! };

  const untyped = columns.filter(({ type }) => type === NULL_TYPE);
  const alone = untyped.slice(0, MOST_COLUMNS_TRIED_ALONE).map((column) => [column]);
  const choices = (untyped.length > 1 ? [...alone, untyped] : alone).flatMap((chosen) =>
    NULL_CANDIDATES.map((type) =>
      columns.map((column) => (chosen.includes(column) ? { ...column, type } : column)),
    ),
  );
  const retries = await session.bind<{ plans: Plan[] }>(choices.map(sqlFor));
  for (const [index, retry] of retries.entries()) {
    if (!retry.error) return { columns: choices[index]!, plan: retry.plans[0]! };
  }
  return { complaint: causeOf(answer!.error_message) };
}
