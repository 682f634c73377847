/** Turns a DuckDB result into batches of rows. */
import {
  type DuckDBConnection,
  type DuckDBDataChunk,
  type DuckDBResult,
  type DuckDBType,
  DuckDBTypeId,
} from '@duckdb/node-api';
import duckdb from '@duckdb/node-bindings';
import { type Batch, type ColumnType, type ColumnTypes, ROW_TOO_LARGE } from '../../batch/batch.js';
import { nonFiniteStandIn } from '../../codecs/json/non-finite.js';
import { RowWriter } from '../../codecs/json/row-writer.js';
import { quoteName } from '../quote.js';
import { NULL_TYPE } from '../structure.js';
import {
  membersWriter,
  objectWriter,
  type Source,
  type TextWriter,
  valueWriter,
} from './vectors.js';

export function columnTypeOf(type: DuckDBType, isNested = false): ColumnType {
  const inner = (innerType: DuckDBType): ColumnType => columnTypeOf(innerType, true);
  switch (type.typeId) {
    case DuckDBTypeId.STRUCT: {
      const members = new Map(type.entryNames.map((name, i) => [name, inner(type.entryTypes[i]!)]));
      if (members.has('')) return { sql: 'JSON' };
      const parts = [...members].map(([name, { sql }]) => `${quoteName(name)} ${sql}`);
      return { sql: `STRUCT(${parts.join(', ')})`, members };
    }
    case DuckDBTypeId.LIST:
    case DuckDBTypeId.ARRAY: {
      const item = inner(type.valueType);
      return { sql: `${item.sql}[]`, item };
    }
    case DuckDBTypeId.MAP: {
      const item = inner(type.valueType);
      return { sql: `MAP(${inner(type.keyType).sql}, ${item.sql})`, item };
    }
    case DuckDBTypeId.SQLNULL:
      return { sql: NULL_TYPE };
    // Rows hold these as text, from which nothing reads them back.
    case DuckDBTypeId.BLOB:
      return { sql: isNested ? 'VARCHAR' : 'BLOB' };
    case DuckDBTypeId.ENUM:
    case DuckDBTypeId.UNION:
    case DuckDBTypeId.VARIANT:
    case DuckDBTypeId.GEOMETRY:
      return { sql: 'VARCHAR' };
    default:
      return { sql: type.alias === 'JSON' ? 'JSON' : type.toString() };
  }
}

export function columnTypesOf(result: DuckDBResult): ColumnTypes {
  const types = result.columnTypes();
  return new Map(result.columnNames().map((name, index) => [name, columnTypeOf(types[index]!)]));
}

export function sourcesOf(
  chunk: DuckDBDataChunk,
  types: readonly DuckDBType[],
  nonFinite: Source['nonFinite'],
): Source[] {
  return types.map((type, column) => {
    const vector = duckdb.data_chunk_get_vector(chunk.chunk, column);
    return { vector, type, count: chunk.rowCount, nonFinite };
  });
}

/** Runs a query and gives its rows, a chunk at a time. A column with a text writer gets no type. */
export async function* queryRows(
  connection: DuckDBConnection,
  sql: string,
  textWriters: ReadonlyMap<string, TextWriter> = new Map(),
): AsyncGenerator<Batch> {
  const result = await connection.stream(sql);
  try {
    const names = result.columnNames();
    const duckTypes = result.columnTypes();
    const types = new Map([...columnTypesOf(result)].filter(([name]) => !textWriters.has(name)));
    const rows = new RowWriter();
    let hasNonFinite = false;
    const nonFinite = (value: number): string => {
      hasNonFinite = true;
      return nonFiniteStandIn(value);
    };
    let hasRows = false;
    for await (const chunk of result) {
      const values = sourcesOf(chunk, duckTypes, nonFinite).map((source, index) =>
        valueWriter({ ...source, textWriter: textWriters.get(names[index]!) }),
      );
      const writeRow = objectWriter(membersWriter(names, values));
      const { rowCount } = chunk;
      for (let row = 0; row < rowCount;) {
        try {
          while (row < rowCount && !rows.isFull) rows.endRow(writeRow(row++, rows.position));
        } catch (error) {
          throw error instanceof RangeError ? new Error(`A row failed: ${ROW_TOO_LARGE}.`) : error;
        }
        yield { ...rows.take(), types, hasNonFinite };
      }
      hasRows = true;
      chunk.reset();
    }
    // An empty result still tells an output its columns.
    if (!hasRows) yield { ...rows.take(), types, names };
  } finally {
    result.closeSync();
  }
}
