/** SQL that shows DuckDB a file of JSON lines, written by us, as a typed table. */
import { quoteName, quoteText } from '../quote.js';
import { EXACT_MIXED_TYPE, NULL_TYPE } from '../structure.js';

/** Numbers each line, so that a result or an error can be traced to its record. */
export const ROW_COLUMN = '__row';
export const ROW_KEY = 'r';

export interface FlowColumn {
  name: string;
  type: string;
  /** Its key in each line. Without one, the column is NULL throughout. */
  key?: number;
}

export interface LinesFile {
  path: string;
  longestLine: number;
}

export function nullOf(type: string): string {
  return type === NULL_TYPE ? 'NULL' : `CAST(NULL AS ${type})`;
}

/** Turns a value as JSON holds it into its type. */
export function convert(value: string, type: string): string {
  return type === 'BLOB' ? `unhex(${value})` : `CAST(${value} AS ${type})`;
}

export function flowSql(
  file: LinesFile,
  columns: readonly FlowColumn[],
  isNumbered = false,
): string {
  const read = [`${ROW_KEY}: 'INTEGER'`];
  const selected = columns.map(({ name, type, key }) => {
    if (key === undefined || type === NULL_TYPE) return `${nullOf(type)} AS ${quoteName(name)}`;
    const isReadAsText = type === 'BLOB' || type === EXACT_MIXED_TYPE;
    read.push(`"${key}": ${quoteText(isReadAsText ? 'VARCHAR' : type)}`);
    const value = `line."${key}"`;
    return `${isReadAsText ? convert(value, type) : value} AS ${quoteName(name)}`;
  });
  if (isNumbered || selected.length === 0) selected.push(`line.${ROW_KEY} AS ${ROW_COLUMN}`);
  const options = [
    `columns = {${read.join(', ')}}`,
    `maximum_object_size = ${file.longestLine + 1024}`,
    'hive_partitioning = false',
  ];
  const source = `read_ndjson(${quoteText(file.path)}, ${options.join(', ')}) AS line`;
  return `SELECT ${selected.join(', ')} FROM ${source}`;
}

/** Runs `query` with `table` standing for `definition`. */
export function withTable(table: string, definition: string, query: string): string {
  return `WITH ${quoteName(table)} AS NOT MATERIALIZED (${definition}) SELECT * FROM (${query})`;
}
