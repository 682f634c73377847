/**
 * Runs a grouped aggregate. Kernels fold records into partial rows. If one set of partial rows
 * holds everything, a row-wise query finishes it. Otherwise DuckDB merges the partial rows, with
 * those of the records that kernels left to it, and spills to disk if it must.
 */
import {
  type Batch,
  CollectingSink,
  type ColumnType,
  type ColumnTypes,
  divert,
  type Sink,
} from '../../batch/batch.js';
import { releaseBuffer } from '../../batch/pool.js';
import type { Stage, StageContext } from '../../batch/stage.js';
import { FieldTree } from '../../codecs/json/fields.js';
import { Kind } from '../../codecs/json/slots.js';
import { isDecimalType, isWrittenAsText, unifyTypes } from '../column-types.js';
import type { Session } from '../duckdb/session.js';
import type { Program } from '../row-wise/program.js';
import { SimpleStage } from '../row-wise/simple-stage.js';
import { NULL_TYPE } from '../structure.js';
import type { AggregateQuery } from '../syntax/shapes.js';
import { GeneralStage } from '../whole/general-stage.js';
import { GroupCombiner } from './combiner.js';

const QUIET = { warn: (): void => {} };

export class AggregateStage implements Stage {
  private readonly combiner: GroupCombiner;
  private readonly partial: SimpleStage;
  private readonly final: SimpleStage | undefined;
  private readonly merge: GeneralStage;
  /** Takes over for arguments that cannot be summed in steps, such as timestamps. */
  private whole: GeneralStage | undefined;
  private program: Program | undefined;
  private hasGroups = false;
  private isMerging = false;

  constructor(
    private readonly session: Session,
    private readonly query: AggregateQuery,
    private readonly context: StageContext,
  ) {
    const tree = new FieldTree();
    this.combiner = new GroupCombiner(query, tree);
    this.partial = new SimpleStage(session, query.partial, context, tree, this.combiner);
    this.final = query.final && new SimpleStage(session, query.final, QUIET);
    this.merge = new GeneralStage(session, query.merge, { ...context, ...QUIET });
  }

  async process(batch: Batch, sink: Sink): Promise<void> {
    if (!this.program && (await this.averagesMoments(batch))) {
      this.whole = new GeneralStage(this.session, this.query.whole, this.context);
    }
    this.program = this.partial.programFor(batch.types);
    if (this.whole) return this.whole.process(batch, sink);

    const toMerge = divert(sink, (rows) => this.addToMerge(rows, sink));
    if (!this.hasGroups && this.combiner.extremes.length > 0)
      await this.processFirst(batch, toMerge);
    else await this.partial.process(batch, toMerge);
    this.hasGroups ||= this.combiner.groupCount > 0 || this.isMerging;
    if (this.combiner.isLarge) await this.handOverGroups(sink);
  }

  private async averagesMoments(batch: Batch): Promise<boolean> {
    const tables = this.partial.programFor(batch.types).tables.slice(-this.query.measures.length);
    for (const [index, measure] of this.query.measures.entries()) {
      if (measure !== 'sum') continue;
      const { type } = await tables[index]!.compile(tables[index]!.fields.map(() => Kind.ABSENT));
      if (type && /^(DATE|TIME)/.test(type.name)) return true;
    }
    return false;
  }

  /** Min and max compare the sort of value that most of the first batch has: texts or numbers. */
  private async processFirst(batch: Batch, sink: Sink): Promise<void> {
    const { extremes } = this.combiner;
    for (const extreme of extremes)
      Object.assign(extreme, { comparesText: undefined, agreeing: 0, dissenting: 0 });
    const trial = new CollectingSink();
    await this.partial.process(batch, trial);
    const outvoted = extremes.filter(({ comparesText, agreeing, dissenting }) =>
      comparesText ? dissenting >= agreeing : dissenting > agreeing,
    );
    if (outvoted.length === 0) {
      for (const rejection of trial.rejections) sink.reject(rejection);
      for (const rows of trial.batches) await sink.emit(rows);
      return;
    }
    for (const extreme of outvoted) extreme.comparesText = !extreme.comparesText;
    this.combiner.clear();
    await this.partial.process(batch, sink);
  }

  private async addToMerge(rows: Batch, sink: Sink): Promise<void> {
    if (rows.count === 0) return;
    this.isMerging = true;
    const { names, keyCount, uses } = this.combiner;
    for (const [index, { family }] of uses.entries()) {
      if (family) this.merge.table.expect(names[keyCount + index]!, family);
    }
    await this.merge.process(rows, sink);
    releaseBuffer(rows.bytes);
  }

  private async handOverGroups(sink: Sink): Promise<void> {
    // The merge infers plain numbers itself, which keeps wide integers exact beside fractions.
    const isSpecial = (type: ColumnType): boolean =>
      isDecimalType(type) || isWrittenAsText(type.sql);
    const types = new Map([...this.groupTypes()].filter(([, type]) => isSpecial(type)));
    for (const rows of this.combiner.takeRows()) await this.addToMerge({ ...rows, types }, sink);
  }

  private groupTypes(): ColumnTypes {
    const { names, keyCount, uses } = this.combiner;
    const keyTables = this.program?.tables.slice(this.query.partial.conditions.length) ?? [];
    const types = new Map<string, ColumnType>();
    for (const [index, name] of names.entries()) {
      const keyTypes = [...(keyTables[index]?.resultTypes ?? [])];
      const sql =
        index < keyCount
          ? keyTypes.reduce(unifyTypes, NULL_TYPE)
          : uses[index - keyCount]!.resultType;
      // A plain key keeps each group's own type.
      const isPlainKey =
        index < keyCount && !isDecimalType({ sql: sql! }) && !isWrittenAsText(sql!);
      if (sql !== undefined && !isPlainKey) types.set(name, { sql });
    }
    return types;
  }

  async flush(sink: Sink): Promise<void> {
    if (this.whole) return this.whole.flush(sink);
    const { combiner, final } = this;
    const isComplete = !this.isMerging && !combiner.hasSplitGroups;
    const hasRows = combiner.groupCount > 0 || combiner.keyCount > 0;
    if (final && isComplete && hasRows) {
      const types = this.groupTypes();
      for (const rows of combiner.takeRows()) await final.process({ ...rows, types }, sink);
    } else {
      await this.handOverGroups(sink);
      // Records that were all filtered out still give a count of 0.
      await this.merge.flush(sink, this.context.seesWholeInput || this.partial.hasReadRecords);
    }
    this.partial.hasReadRecords = false;
    this.hasGroups = false;
    this.isMerging = false;
  }

  prefersLargeBatches(): boolean {
    return this.partial.prefersLargeBatches();
  }

  isWatching(): boolean {
    return (this.whole ?? this.partial).isWatching();
  }

  async close(): Promise<void> {
    for (const stage of [this.partial, this.final, this.merge, this.whole]) await stage?.close();
  }
}
