/** Writes CSV or Parquet, through DuckDB, once all of a file's rows have given it its columns. */
import type { Batch, ColumnTypes, Rejection } from '../batch/batch.js';
import { type FlowColumn, flowSql } from '../sql/duckdb/flow.js';
import { causeOf, connect } from '../sql/duckdb/instances.js';
import { quoteName, quoteText } from '../sql/quote.js';
import { NULL_TYPE } from '../sql/structure.js';
import { Table } from '../sql/whole/table.js';
import type { Parcel } from './parcels.js';

export interface TableOptions {
  format: 'csv' | 'parquet';
  /** The name that the file will have, which says whether it is compressed or has tabs. */
  name: string;
  escapesFormulas: boolean;
}

/** What a spreadsheet would run. A negative number, a phone number or an @name does not match. */
const FORMULA = String.raw`(?s)^\s*(=.|[-+@].*([A-Za-z_]\(|\|.*!))`;

function csvValue({ name, type }: FlowColumn, escapesFormulas: boolean): string {
  const column = quoteName(name);
  if (/^(STRUCT|MAP)|\]$/.test(type)) return `to_json(${column})`;
  if (type === 'BLOB') return `lower(hex(${column}))`;
  const text = type === 'JSON' ? `(${column} ->> '$')` : column;
  if (!escapesFormulas || (type !== 'VARCHAR' && type !== 'JSON')) return text;
  return `CASE WHEN regexp_matches(${text}, ${quoteText(FORMULA)}) THEN '''' || ${text} ELSE ${text} END`;
}

export class TableParcel implements Parcel {
  size = 0;
  private readonly table = new Table({ fields: [], needsAllFields: true });
  private names: readonly string[] = [];
  private types: ColumnTypes | undefined;

  constructor(
    private readonly path: string,
    private readonly options: TableOptions,
  ) {}

  write(batch: Batch, reject: (rejection: Rejection) => void): Promise<void> {
    this.size += batch.bytes.length;
    this.names = batch.names ?? this.names;
    this.types = batch.types;
    this.table.add(batch, { reject });
    return Promise.resolve();
  }

  async seal(): Promise<void> {
    const { format, name, escapesFormulas } = this.options;
    const columns = this.columns();
    const selected = columns.map((column) => {
      const value = format === 'csv' ? csvValue(column, escapesFormulas) : quoteName(column.name);
      const isFormula =
        format === 'csv' && escapesFormulas && new RegExp(FORMULA.slice(4), 's').test(column.name);
      return `${value} AS ${quoteName(isFormula ? `'${column.name}` : column.name)}`;
    });
    const settings = [`FORMAT ${format}`, 'USE_TMP_FILE false'];
    if (format === 'csv' && /\.gz$/i.test(name)) settings.push('COMPRESSION gzip');
    if (format === 'csv' && /\.tsv(\.gz)?$/i.test(name)) settings.push("DELIMITER '\t'");
    const query = `SELECT ${selected.join(', ')} FROM (${flowSql(this.table.lines, columns)})`;
    const connection = await connect('files');
    try {
      await connection.run(`COPY (${query}) TO ${quoteText(this.path)} (${settings.join(', ')})`);
    } catch (error) {
      throw new Error(`Cannot write ${name}: ${causeOf(error)}`, { cause: error });
    } finally {
      connection.closeSync();
    }
  }

  /** Neither format can hold a column without a type, or a file without a column. */
  private columns(): FlowColumn[] {
    let columns = this.table.columns();
    if (columns.length === 0) {
      const names = this.names.length > 0 ? this.names : [...(this.types?.keys() ?? ['empty'])];
      columns = names.map((name) => ({ name, type: this.types?.get(name)?.sql ?? NULL_TYPE }));
    }
    return columns.map((column) => ({
      ...column,
      type: column.type.replace(NULL_TYPES, 'VARCHAR'),
    }));
  }

  close(): Promise<void> {
    this.table.clear();
    return Promise.resolve();
  }
}

/** The NULL type where it ends a type, and so not a member that is named NULL. */
const NULL_TYPES = /(?<=^| )"NULL"(?=$|[,)[])/g;
