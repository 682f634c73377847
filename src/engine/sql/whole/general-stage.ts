/** Runs a query that needs many rows at once. DuckDB runs it, over a table on disk. */
import { type Batch, NEWLINE, rejectionOf, type Sink } from '../../batch/batch.js';
import { releaseBuffer } from '../../batch/pool.js';
import { BatchSpool, type Extent } from '../../batch/spool.js';
import type { Stage, StageContext } from '../../batch/stage.js';
import { CHARACTERS } from '../../codecs/json/characters.js';
import { FieldTree } from '../../codecs/json/fields.js';
import { RecordReader } from '../../codecs/json/record-reader.js';
import { bindWithNulls, overStandIns } from '../binding.js';
import { type FlowColumn, flowSql, withTable } from '../duckdb/flow.js';
import { causeOf, isBindError, isValueError } from '../duckdb/instances.js';
import { LinesRunner, numberOfLine } from '../duckdb/lines.js';
import { queryRows } from '../duckdb/results.js';
import type { Session } from '../duckdb/session.js';
import { FieldWatch } from '../field-watch.js';
import { requiredFields } from '../syntax/references.js';
import type { DuckDbQuery } from '../syntax/shapes.js';
import { Table } from './table.js';

/** Each costs several queries to find, so past this many the query itself is held at fault. */
const MOST_FAILING_RECORDS = 10_000;

export class GeneralStage implements Stage {
  readonly table: Table;
  /** The batches as they came, from which a record that fails the query is dead-lettered. */
  private readonly inputs = new BatchSpool();
  private extents: Extent[] = [];
  private readonly watch: FieldWatch;
  private readonly runner: LinesRunner;
  private readonly reader = new RecordReader(new FieldTree());
  private hasRecords = false;

  constructor(
    private readonly session: Session,
    private readonly query: DuckDbQuery,
    private readonly context: StageContext,
  ) {
    this.table = new Table(query);
    this.runner = new LinesRunner(session);
    const named = requiredFields(query.fields).map(({ path }) => path);
    this.watch = new FieldWatch(this.table.record.tree, named, context.warn);
  }

  process(batch: Batch, sink: Sink): Promise<void> {
    const extent = this.table.add(batch, sink, this.watch);
    this.hasRecords ||= extent.size > 0;
    this.extents.push(extent);
    // By the end of a whole input, the batches that origins point into are gone.
    this.inputs.add(this.context.seesWholeInput ? { ...batch, origins: undefined } : batch);
    return Promise.resolve();
  }

  /** An empty batch gives no result. An empty input does, such as a count of 0. */
  async flush(sink: Sink, runsWhenEmpty = this.context.seesWholeInput): Promise<void> {
    const results = new BatchSpool();
    try {
      const failure = this.hasRecords || runsWhenEmpty ? await this.run(results, sink) : undefined;
      if (failure !== undefined && this.context.seesWholeInput)
        throw new Error(`The query failed: ${failure}`);
      if (failure !== undefined) this.rejectAll(failure, sink);
      for (let index = 0; index < results.length; index++) await sink.emit(results.get(index));
    } finally {
      results.clear();
      this.clear();
    }
  }

  /** Results are held back until the query has ended, since it may have to be run again. */
  private async run(results: BatchSpool, sink: Sink): Promise<string | undefined> {
    let columns = this.table.columns();
    let failure = await this.attempt(columns, results);
    if (isBindError(failure)) {
      const binding = await bindWithNulls(this.session, columns, (typed) =>
        overStandIns(this.query, typed),
      );
      if ('complaint' in binding) return causeOf(failure);
      columns = binding.columns;
      failure = await this.attempt(columns, results);
    }
    if (isValueError(failure) && (await this.removeFailingRecords(columns, sink))) {
      failure = await this.attempt(columns, results);
    }
    return failure && causeOf(failure);
  }

  private async attempt(columns: FlowColumn[], results: BatchSpool): Promise<Error | undefined> {
    const sql = this.sqlOver(flowSql(this.table.lines, columns));
    try {
      for await (const batch of queryRows(await this.session.connection(), sql)) {
        results.add(batch);
        releaseBuffer(batch.bytes);
      }
      return undefined;
    } catch (error) {
      results.clear();
      if (isValueError(error) || isBindError(error)) return error as Error;
      throw error;
    }
  }

  private sqlOver(table: string): string {
    return withTable(this.query.tableName, table, this.query.sql);
  }

  /** Rejects each record on which the query fails alone. False if none can be blamed. */
  private async removeFailingRecords(columns: FlowColumn[], sink: Sink): Promise<boolean> {
    const longest = this.table.lines.longestLine;
    const failureOn = async (content: Buffer): Promise<string | undefined> => {
      try {
        const sqlOver = (table: string): string => this.sqlOver(table);
        (await this.runner.run({ content, longest }, columns, sqlOver, false)).closeSync();
        return undefined;
      } catch (error) {
        if (isValueError(error)) return causeOf(error);
        throw error;
      }
    };
    if ((await failureOn(Buffer.alloc(0))) !== undefined) return false;

    let found = 0;
    const search = async (lines: Buffer, reasons: Map<number, string>): Promise<void> => {
      const reason = await failureOn(lines);
      if (reason === undefined) return;
      const middle = lineStartNear(lines, lines.length >> 1);
      if (middle > 0) {
        await search(lines.subarray(0, middle), reasons);
        return search(lines.subarray(middle), reasons);
      }
      if (++found > MOST_FAILING_RECORDS) {
        throw new Error(`The query fails for more than ${MOST_FAILING_RECORDS} records: ${reason}`);
      }
      reasons.set(numberOfLine(lines), reason);
      lines.fill(CHARACTERS.SPACE, 0, lines.length - 1);
    };
    for (const [index, extent] of this.extents.entries()) {
      const lines = this.table.file.read(extent);
      const reasons = new Map<number, string>();
      if (lines.length > 0) await search(lines, reasons);
      if (reasons.size === 0) continue;
      this.table.file.overwrite(extent.at, lines);
      this.reject(index, (start) => reasons.get(start), sink);
    }
    return found > 0;
  }

  private rejectAll(reason: string, sink: Sink): void {
    for (const [index, extent] of this.extents.entries()) {
      const lines = this.table.file.read(extent);
      const remaining = new Set<number>();
      for (let start = 0; start < lines.length; start = lines.indexOf(NEWLINE, start) + 1) {
        remaining.add(numberOfLine(lines.subarray(start)));
      }
      this.reject(index, (start) => (remaining.has(start) ? reason : undefined), sink);
    }
  }

  private reject(index: number, reasonAt: (start: number) => string | undefined, sink: Sink): void {
    const { reader } = this;
    const batch = this.inputs.get(index);
    // Records that are not JSON were rejected when they came.
    reader.open(batch, { reject: () => {} });
    while (reader.next()) {
      const reason = reasonAt(reader.start());
      if (reason !== undefined)
        sink.reject(rejectionOf(batch, reader.index, reader.span(), reason));
    }
  }

  private clear(): void {
    this.table.clear();
    this.inputs.clear();
    this.extents = [];
    this.hasRecords = false;
  }

  isWatching(): boolean {
    return this.watch.isActive;
  }

  close(): Promise<void> {
    this.watch.report();
    this.clear();
    this.runner.close();
    return Promise.resolve();
  }
}

/** The start of a line other than the first, near `position`. 0 if there is only one line. */
function lineStartNear(lines: Buffer, position: number): number {
  const after = lines.indexOf(NEWLINE, position) + 1;
  return after < lines.length ? after : lines.lastIndexOf(NEWLINE, lines.length - 2) + 1;
}
