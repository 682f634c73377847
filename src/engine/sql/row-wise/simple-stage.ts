/** Runs a simple query: in kernels where it can, and in DuckDB for the records that need it. */
import { type Batch, type ColumnTypes, LARGE_BATCH_BYTES, type Sink } from '../../batch/batch.js';
import { resetScratch } from '../../batch/heap.js';
import type { Stage, StageContext } from '../../batch/stage.js';
import { FieldTree } from '../../codecs/json/fields.js';
import { RecordReader } from '../../codecs/json/record-reader.js';
import { RowWriter } from '../../codecs/json/row-writer.js';
import { Status } from '../compile/emitter.js';
import type { Session } from '../duckdb/session.js';
import { FieldWatch } from '../field-watch.js';
import { requiredFields } from '../syntax/references.js';
import type { SimpleQuery } from '../syntax/shapes.js';
import { deferredQueryOf } from './deferred-query.js';
import { DeferredRows } from './deferred-rows.js';
import { type Grouping, Program } from './program.js';

const { FILTERED, DEFERRED, UNBOUND } = Status;
/** Programs are kept for this many sets of declared types. */
const MOST_PROGRAMS = 8;

/** Takes the records that kernels have turned into a key and measures. */
export interface Combiner extends Grouping {
  /** The key lies at this span of the heap. Returns a reason if the record is refused. */
  add(start: number, end: number): string | undefined;
}

export class SimpleStage implements Stage {
  hasReadRecords = false;
  private readonly reader: RecordReader;
  private readonly draft = new RowWriter();
  private readonly deferred: DeferredRows;
  private readonly watch: FieldWatch;
  private readonly names: string[];
  private readonly programs = new Map<string, Program>();

  constructor(
    private readonly session: Session,
    private readonly query: SimpleQuery,
    context: Pick<StageContext, 'warn'>,
    private readonly tree = new FieldTree(),
    private readonly combiner?: Combiner,
  ) {
    const selected = query.items.flatMap((item) => (item.kind === 'field' ? [item.path] : []));
    const named = requiredFields(query.fields).map(({ path }) => path);
    this.watch = new FieldWatch(tree, [...selected, ...named], context.warn);
    this.names = query.items.flatMap((item) => (item.kind === 'star' ? [] : [item.name]));
    this.reader = new RecordReader(tree);
    this.deferred = new DeferredRows(session, deferredQueryOf(query, combiner));
  }

  programFor(types: ColumnTypes | undefined): Program {
    const signature = types ? JSON.stringify([...types].map(([name, { sql }]) => [name, sql])) : '';
    let program = this.programs.get(signature);
    if (!program || program.isOvergrown) {
      if (this.programs.size >= MOST_PROGRAMS) this.programs.clear();
      program = new Program(this.session, this.query, this.tree, types, this.combiner);
      this.programs.set(signature, program);
    }
    return program;
  }

  async process(batch: Batch, sink: Sink): Promise<void> {
    const program = this.programFor(batch.types);
    this.reader.open(batch, sink);
    for (;;) {
      program.constants.load();
      const stop = this.runKernel(program);
      const compile = stop === 'unbound' ? program.planForRecord() : undefined;
      if (compile) this.reader.rewind();
      const results = await this.deferred.resolve(this.draft.take(), batch, sink);
      const types = program.outputTypes(this.deferred);
      for (const result of results) {
        await sink.emit({ ...result, types, names: this.names, hasNonFinite: batch.hasNonFinite });
      }
      if (stop === 'done') return;
      await compile?.();
      this.reader.reload();
    }
  }

  private runKernel(program: Program): 'done' | 'full' | 'unbound' {
    for (;;) {
      try {
        return this.runRecords(program);
      } catch (error) {
        this.reader.rejectIfTooLarge(error);
      }
    }
  }

  private runRecords(program: Program): 'done' | 'full' | 'unbound' {
    const { reader, draft, watch, combiner } = this;
    const { kernel } = program;
    while (reader.next()) {
      this.hasReadRecords = true;
      if (watch.isActive) watch.observe();
      resetScratch();
      const end = kernel(draft.position);
      if (end === FILTERED) continue;
      if (end === UNBOUND) return 'unbound';
      if (end === DEFERRED) {
        draft.endRowFrom(program.defer(this.deferred, reader, draft), reader);
      } else if (end < 0) {
        reader.reject(program.constants.reasonOf(end));
      } else if (combiner) {
        const refusal = combiner.add(draft.position, end);
        if (refusal !== undefined) reader.reject(refusal);
      } else {
        draft.endRowFrom(end, reader);
      }
      if (draft.isFull && (this.deferred.isEmpty || draft.size >= LARGE_BATCH_BYTES)) return 'full';
    }
    return 'done';
  }

  prefersLargeBatches(): boolean {
    return this.deferred.wasUsed;
  }

  isWatching(): boolean {
    return this.watch.isActive;
  }

  close(): Promise<void> {
    this.watch.report();
    this.deferred.close();
    return Promise.resolve();
  }
}
