/** Records that wait for DuckDB, grouped by their types so that each is bound to its own. */
import type { DuckDBResult } from '@duckdb/node-api';
import {
  type Batch,
  type ColumnType,
  MAX_RECORD_BYTES,
  NEWLINE,
  rejectionOf,
  ROW_TOO_LARGE,
  type Sink,
} from '../../batch/batch.js';
import { ByteBuilder } from '../../batch/builders.js';
import { heap, OUTPUT_START } from '../../batch/heap.js';
import { releaseBuffer } from '../../batch/pool.js';
import { nonFiniteStandIn } from '../../codecs/json/non-finite.js';
import type { RecordReader } from '../../codecs/json/record-reader.js';
import type { RowWriter } from '../../codecs/json/row-writer.js';
import { bindWithNulls, overStandIns, type TableQuery } from '../binding.js';
import { unifyTypes } from '../column-types.js';
import { type FlowColumn, withTable } from '../duckdb/flow.js';
import { causeOf, isBindError, isValueError } from '../duckdb/instances.js';
import { type Lines, LinesRunner } from '../duckdb/lines.js';
import { columnTypesOf, sourcesOf } from '../duckdb/results.js';
import type { Session } from '../duckdb/session.js';
import { integerReader } from '../duckdb/vector-memory.js';
import { type ValueWriter, valueWriter } from '../duckdb/vectors.js';
import { type FilledTemplate, fillTemplates } from './templates.js';

const { bytes } = heap;

/** When many records fail, only this many in a group are run alone to learn their own reason. */
const MOST_REASONS_SOUGHT = 8;

export interface DeferredQuery extends TableQuery {
  /** Gives the numbers of the records for which `sql` fails, if a query can. */
  failingSql?: string;
  /** Whether the results go on to an aggregate, to which NaN is not the same as NULL. */
  keepsNonFinite?: boolean;
  /** Writes the text for each hole, followed by a hole. The row's number is the last column. */
  holesWriter(names: string[], values: ValueWriter[]): ValueWriter;
}

interface DeferredRow extends FilledTemplate {
  /** The record in the input: which message it is in, and where it lies. */
  index: number;
  start: number;
  end: number;
  /** The end of its line among its group's lines. */
  lineEnd: number;
}

export interface Group {
  columns: FlowColumn[];
  lines: ByteBuilder;
  rows: DeferredRow[];
}

export class DeferredRows {
  /** The types that DuckDB gave the result's columns in the latest `resolve`. */
  readonly resultTypes = new Map<string, ColumnType>();
  hasNonFinite = false;
  private readonly runner: LinesRunner;
  private groups = new Map<string, Group>();
  private rows: DeferredRow[] = [];
  private readonly results = new ByteBuilder();

  constructor(
    private readonly session: Session,
    private readonly query: DeferredQuery,
  ) {
    this.runner = new LinesRunner(session);
  }

  groupFor(signature: string, columns: () => FlowColumn[]): Group {
    let group = this.groups.get(signature);
    if (!group) {
      group = { columns: columns(), lines: new ByteBuilder(), rows: [] };
      this.groups.set(signature, group);
    }
    return group;
  }

  /** Adds the current record. The heap holds its template as the draft's next row, then its line. */
  add(
    group: Group,
    templateEnd: number,
    lineEnd: number,
    reader: RecordReader,
    draft: RowWriter,
  ): void {
    if (lineEnd - draft.position > MAX_RECORD_BYTES * 1.5) throw new RangeError(ROW_TOO_LARGE);
    draft.checkSize(templateEnd);
    group.lines.append(bytes, templateEnd, lineEnd);
    const { start, end } = reader.span();
    const row: DeferredRow = {
      index: reader.index,
      start,
      end,
      row: draft.count,
      at: draft.size,
      lineEnd: group.lines.length,
      resultStart: 0,
      resultEnd: 0,
    };
    group.rows.push(row);
    this.rows.push(row);
  }

  /** Replaces each template in the draft by the rows that DuckDB gives for its record. */
  async resolve(draft: Batch, input: Batch, sink: Sink): Promise<Batch[]> {
    this.resultTypes.clear();
    this.hasNonFinite = false;
    if (this.rows.length === 0) return [draft];
    const { groups, rows } = this;
    this.groups = new Map();
    this.rows = [];
    for (const group of groups.values()) {
      await this.runGroup(group, (row, reason) =>
        sink.reject(rejectionOf(input, row.index, row, reason)),
      );
      releaseBuffer(group.lines.take());
    }
    const results = this.results.take();
    const batches = fillTemplates(draft, rows, results);
    releaseBuffer(results);
    releaseBuffer(draft.bytes);
    return batches;
  }

  private async runGroup(
    group: Group,
    reject: (row: DeferredRow, reason: string) => void,
  ): Promise<void> {
    const numbers = group.rows.map((_row, number) => number);
    let { columns } = group;
    const attempt = async (chosen: number[]): Promise<string | undefined> => {
      try {
        const result = await this.run(this.query.sql, linesOf(group, chosen), columns);
        return await this.keepResults(result, group);
      } catch (error) {
        if (isValueError(error) || isBindError(error)) return causeOf(error);
        throw error;
      }
    };
    const isolate = async (chosen: number[]): Promise<void> => {
      const reason = chosen.length > 0 ? await attempt(chosen) : undefined;
      if (reason === undefined) return;
      if (chosen.length === 1) return reject(group.rows[chosen[0]!]!, reason);
      await isolate(chosen.slice(0, chosen.length >> 1));
      await isolate(chosen.slice(chosen.length >> 1));
    };

    const firstReason = await attempt(numbers);
    if (firstReason === undefined) return;
    const binding = await bindWithNulls(this.session, columns, (typed) =>
      overStandIns(this.query, typed),
    );
    if ('complaint' in binding) return group.rows.forEach((row) => reject(row, binding.complaint));
    columns = binding.columns;
    const failing = await this.findFailing(linesOf(group, numbers), columns);
    for (const [rank, number] of [...failing].entries()) {
      if (rank < MOST_REASONS_SOUGHT) await isolate([number]);
      else
        reject(
          group.rows[number]!,
          `the query fails for this record, as for another: ${firstReason}`,
        );
    }
    await isolate(numbers.filter((number) => !failing.has(number)));
  }

  private run(sql: string, lines: Lines, columns: FlowColumn[]): Promise<DuckDBResult> {
    return this.runner.run(lines, columns, (flow) => withTable(this.query.tableName, flow, sql));
  }

  /** One query in place of a search by halves for each bad record. It may miss some. */
  private async findFailing(lines: Lines, columns: FlowColumn[]): Promise<Set<number>> {
    if (this.query.failingSql === undefined) return new Set();
    try {
      const rows = await (await this.run(this.query.failingSql, lines, columns)).getRows();
      return new Set(rows.map((row) => row.at(-1) as number));
    } catch (error) {
      if (isValueError(error) || isBindError(error)) return new Set();
      throw error;
    }
  }

  /** Returns a reason, and keeps nothing, if a row is too large. */
  private async keepResults(result: DuckDBResult, group: Group): Promise<string | undefined> {
    const [names, types] = [result.columnNames(), result.columnTypes()];
    const { results } = this;
    const touched: DeferredRow[] = [];
    for await (const chunk of result) {
      const sources = sourcesOf(chunk, types, (value) => this.nonFiniteText(value));
      const numberOf = integerReader(sources.pop()!.vector, chunk.rowCount, 4);
      const writeHoles = this.query.holesWriter(names.slice(0, -1), sources.map(valueWriter));
      try {
        for (let index = 0, { rowCount } = chunk; index < rowCount; index++) {
          const row = group.rows[numberOf(index)]!;
          if (row !== touched.at(-1)) {
            touched.push(row);
            row.resultStart = results.length;
          }
          const end = writeHoles(index, OUTPUT_START);
          if (end - OUTPUT_START > MAX_RECORD_BYTES) throw new RangeError(ROW_TOO_LARGE);
          results.append(bytes, OUTPUT_START, end);
          results.appendByte(NEWLINE);
          row.resultEnd = results.length;
        }
      } catch (error) {
        if (!(error instanceof RangeError)) throw error;
        for (const row of touched) row.resultEnd = 0;
        return ROW_TOO_LARGE;
      }
    }
    for (const [name, type] of columnTypesOf(result)) {
      const known = this.resultTypes.get(name) ?? type;
      const sql = unifyTypes(known.sql, type.sql);
      this.resultTypes.set(name, [type, known].find((either) => either.sql === sql) ?? { sql });
    }
    result.closeSync();
    return undefined;
  }

  private nonFiniteText(value: number): string {
    if (!this.query.keepsNonFinite) return 'null';
    this.hasNonFinite = true;
    return nonFiniteStandIn(value);
  }

  close(): void {
    this.runner.close();
  }
}

function linesOf({ lines, rows }: Group, numbers: number[]): Lines {
  const startOf = (number: number): number => rows[number - 1]?.lineEnd ?? 0;
  let longest = 0;
  for (const number of numbers)
    longest = Math.max(longest, rows[number]!.lineEnd - startOf(number));
  if (numbers.length === rows.length)
    return { content: lines.bytes.subarray(0, lines.length), longest };
  const chosen = new ByteBuilder();
  for (const number of numbers) chosen.append(lines.bytes, startOf(number), rows[number]!.lineEnd);
  return { content: chosen.take(), longest };
}
