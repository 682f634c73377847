/** Records that wait for DuckDB, grouped by their types so that each is bound to its own. */
import type { DuckDBResult } from '@duckdb/node-api';
import {
  type Batch,
  type ColumnType,
  MAX_RECORD_BYTES,
  ROW_TOO_LARGE,
  type Sink,
} from '../../batch/batch.js';
import { heap, OUTPUT_START } from '../../batch/heap.js';
import { nonFiniteStandIn } from '../../codecs/json/non-finite.js';
import type { RecordReader } from '../../codecs/json/record-reader.js';
import type { RowWriter } from '../../codecs/json/row-writer.js';
import { bindWithNulls, overStandIns, type TableQuery } from '../binding.js';
import { unifyTypes } from '../column-types.js';
import { type FlowColumn, withTable } from '../duckdb/flow.js';
import { causeOf, isBindError, isValueError } from '../duckdb/instances.js';
import { LinesRunner } from '../duckdb/lines.js';
import { columnTypesOf, sourcesOf } from '../duckdb/results.js';
import type { Session } from '../duckdb/session.js';
import { integerReader } from '../duckdb/vector-memory.js';
import { type ValueWriter, valueWriter } from '../duckdb/vectors.js';
import { RowGroup } from './row-group.js';
import { Templates } from './templates.js';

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

type Reject = (number: number, reason: string) => void;

export class DeferredRows {
  /** These describe the latest `resolve`. */
  readonly resultTypes = new Map<string, ColumnType>();
  hasNonFinite = false;
  wasUsed = false;
  private readonly runner: LinesRunner;
  private readonly groups = new Map<string, RowGroup>();
  private readonly templates = new Templates();

  constructor(
    private readonly session: Session,
    private readonly query: DeferredQuery,
  ) {
    this.runner = new LinesRunner(session);
  }

  get isEmpty(): boolean {
    return this.templates.count === 0;
  }

  groupFor(signature: string, columns: () => FlowColumn[]): RowGroup {
    let group = this.groups.get(signature);
    if (!group) {
      group = new RowGroup(columns());
      this.groups.set(signature, group);
    }
    return group;
  }

  /** Adds the current record. The heap holds its template as the draft's next row, then its line. */
  add(
    group: RowGroup,
    templateEnd: number,
    lineEnd: number,
    reader: RecordReader,
    draft: RowWriter,
  ): void {
    if (lineEnd - draft.position > MAX_RECORD_BYTES * 1.5) throw new RangeError(ROW_TOO_LARGE);
    draft.checkSize(templateEnd);
    group.add(this.templates.add(reader, draft), bytes, templateEnd, lineEnd);
  }

  /** Replaces each template in the draft by the rows that DuckDB gives for its record. */
  async resolve(draft: Batch, input: Batch, sink: Sink): Promise<Batch[]> {
    this.resultTypes.clear();
    this.hasNonFinite = false;
    this.wasUsed = !this.isEmpty;
    if (this.isEmpty) return [draft];
    for (const group of this.groups.values()) {
      await this.runGroup(group, (number, reason) =>
        sink.reject(this.templates.rejectionOf(group.templateOf(number), input, reason)),
      );
      group.release();
    }
    this.groups.clear();
    return this.templates.fill(draft);
  }

  private async runGroup(group: RowGroup, reject: Reject): Promise<void> {
    const firstReason = await this.attempt(group);
    if (firstReason === undefined) return;
    const numbers = Array.from({ length: group.count }, (_, number) => number);
    const binding = await bindWithNulls(this.session, group.columns, (typed) =>
      overStandIns(this.query, typed),
    );
    if ('complaint' in binding)
      return numbers.forEach((number) => reject(number, binding.complaint));
    group.columns = binding.columns;
    const failing = await this.findFailing(group);
    for (const [rank, number] of [...failing].entries()) {
      if (rank < MOST_REASONS_SOUGHT) await this.isolate(group, [number], reject);
      else reject(number, `the query fails for this record, as for another: ${firstReason}`);
    }
    await this.isolate(
      group,
      numbers.filter((number) => !failing.has(number)),
      reject,
    );
  }

  /** Runs some records of a group, halving them until each one that fails is alone. */
  private async isolate(group: RowGroup, numbers: number[], reject: Reject): Promise<void> {
    const reason = numbers.length > 0 ? await this.attempt(group, numbers) : undefined;
    if (reason === undefined) return;
    if (numbers.length === 1) return reject(numbers[0]!, reason);
    await this.isolate(group, numbers.slice(0, numbers.length >> 1), reject);
    await this.isolate(group, numbers.slice(numbers.length >> 1), reject);
  }

  /** Keeps the results of all the records or of the chosen ones, or else returns why they failed. */
  private async attempt(group: RowGroup, numbers?: number[]): Promise<string | undefined> {
    try {
      await this.keepResults(await this.run(this.query.sql, group, numbers), group);
      return undefined;
    } catch (error) {
      if (isValueError(error) || isBindError(error)) return causeOf(error);
      if (!(error instanceof RangeError)) throw error;
      for (const number of numbers ?? Array(group.count).keys())
        this.templates.forgetResults(group.templateOf(number));
      return ROW_TOO_LARGE;
    }
  }

  private run(sql: string, group: RowGroup, numbers?: number[]): Promise<DuckDBResult> {
    return this.runner.run(group.lines(numbers), group.columns, (flow) =>
      withTable(this.query.tableName, flow, sql),
    );
  }

  /** One query in place of a search by halves for each bad record. It may miss some. */
  private async findFailing(group: RowGroup): Promise<Set<number>> {
    if (this.query.failingSql === undefined) return new Set();
    try {
      const rows = await (await this.run(this.query.failingSql, group)).getRows();
      return new Set(rows.map((row) => row.at(-1) as number));
    } catch (error) {
      if (isValueError(error) || isBindError(error)) return new Set();
      throw error;
    }
  }

  private async keepResults(result: DuckDBResult, group: RowGroup): Promise<void> {
    const [names, types] = [result.columnNames(), result.columnTypes()];
    for await (const chunk of result) {
      const sources = sourcesOf(chunk, types, (value) => this.nonFiniteText(value));
      const numberOf = integerReader(sources.pop()!.vector, chunk.rowCount, 4);
      const writeHoles = this.query.holesWriter(names.slice(0, -1), sources.map(valueWriter));
      for (let row = 0, { rowCount } = chunk; row < rowCount; row++) {
        const end = writeHoles(row, OUTPUT_START);
        if (end - OUTPUT_START > MAX_RECORD_BYTES) throw new RangeError(ROW_TOO_LARGE);
        this.templates.addResult(group.templateOf(numberOf(row)), bytes, OUTPUT_START, end);
      }
    }
    for (const [name, type] of columnTypesOf(result)) {
      const known = this.resultTypes.get(name) ?? type;
      const sql = unifyTypes(known.sql, type.sql);
      this.resultTypes.set(name, [type, known].find((either) => either.sql === sql) ?? { sql });
    }
    result.closeSync();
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
