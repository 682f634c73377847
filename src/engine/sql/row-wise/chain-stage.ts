/** Runs a row-wise query that is not compiled, binding each record to its own types. */
import type { Batch, ColumnType, ColumnTypes, Sink } from '../../batch/batch.js';
import { heap } from '../../batch/heap.js';
import type { Stage, StageContext } from '../../batch/stage.js';
import { CHARACTERS } from '../../codecs/json/characters.js';
import { RecordReader } from '../../codecs/json/record-reader.js';
import { RowWriter } from '../../codecs/json/row-writer.js';
import { isDecimalType, isWrittenAsText, typeAt } from '../column-types.js';
import type { FlowColumn } from '../duckdb/flow.js';
import { addValue, beginLine, endLine } from '../duckdb/lines.js';
import type { Session } from '../duckdb/session.js';
import { membersWriter } from '../duckdb/vectors.js';
import { FieldWatch } from '../field-watch.js';
import { MAX_COLUMNS, RecordColumns } from '../record-columns.js';
import { NULL_TYPE, typeOfValue } from '../structure.js';
import { requiredFields } from '../syntax/references.js';
import type { DuckDbQuery } from '../syntax/shapes.js';
import { type DeferredQuery, DeferredRows } from './deferred-rows.js';
import { HOLE } from './templates.js';

const { bytes } = heap;
const TEMPLATE = Uint8Array.of(CHARACTERS.OPEN_BRACE, HOLE, CHARACTERS.CLOSE_BRACE);

/** All the members go in one hole, which takes the place of their last comma. */
const holesWriter: DeferredQuery['holesWriter'] = (names, values) => {
  const writeMembers = membersWriter(names, values);
  return (row, out) => {
    const end = Math.max(writeMembers(row, out), out + 1);
    bytes[end - 1] = HOLE;
    return end;
  };
};

export class ChainStage implements Stage {
  private readonly record: RecordColumns;
  private readonly reader: RecordReader;
  private readonly draft = new RowWriter();
  private readonly deferred: DeferredRows;
  private readonly watch: FieldWatch;
  private declared: (ColumnType | null)[] = [];
  private isAllDeclared = true;

  constructor(session: Session, query: DuckDbQuery, context: StageContext) {
    this.record = new RecordColumns(query);
    this.reader = new RecordReader(this.record.tree);
    this.deferred = new DeferredRows(session, { ...query, holesWriter });
    const named = requiredFields(query.fields).map(({ path }) => path);
    this.watch = new FieldWatch(this.record.tree, named, context.warn);
  }

  async process(batch: Batch, sink: Sink): Promise<void> {
    this.record.clear();
    this.declared = [];
    this.isAllDeclared = true;
    this.reader.open(batch, sink);
    while (this.reader.next()) {
      this.watch.observe();
      try {
        if (this.record.readRecord()) this.defer(batch.types);
        else this.reader.reject(`the records have more than ${MAX_COLUMNS} different fields`);
      } catch (error) {
        this.reader.rejectIfTooLarge(error);
      }
    }
    const results = await this.deferred.resolve(this.draft.take(), batch, sink);
    // As in `Program.computedType`, only a type that is the same for every record is declared.
    const fixed = [...this.deferred.resultTypes]
      .slice(0, -1)
      .filter(([, { sql }]) => this.isAllDeclared || isWrittenAsText(sql));
    for (const result of results) await sink.emit({ ...result, types: new Map(fixed) });
  }

  private defer(inputTypes: ColumnTypes | undefined): void {
    const { count, columns, starts, ends } = this.record.values;
    const types: string[] = [];
    let signature = '';
    for (let index = 0; index < count; index++) {
      const { key, member, field } = columns[index]!;
      const declared = (this.declared[key] ??= typeAt(inputTypes, [member]) ?? null);
      this.isAllDeclared &&= declared !== null;
      types.push(declared?.sql ?? typeOfValue(starts[index]!, field?.innerPaths));
      signature += `${key} ${types[index]},`;
    }
    const group = this.deferred.groupFor(signature, (): FlowColumn[] => {
      const present = columns.slice(0, count);
      const missing = this.record.missingFrom(present);
      return [
        ...present.map(({ name, key }, index) => ({ name, key, type: types[index]! })),
        ...missing.map(({ column }) => ({ name: column, type: NULL_TYPE })),
      ];
    });

    bytes.set(TEMPLATE, this.draft.position);
    const templateEnd = this.draft.position + TEMPLATE.length;
    let out = beginLine(templateEnd, group.count);
    for (let index = 0; index < count; index++) {
      const { key } = columns[index]!;
      out = addValue(
        out,
        key,
        starts[index]!,
        ends[index]!,
        isDecimalType(this.declared[key] ?? undefined),
      );
    }
    this.deferred.add(group, templateEnd, endLine(out), this.reader, this.draft);
    this.draft.endRowFrom(templateEnd, this.reader);
  }

  prefersLargeBatches(): boolean {
    return true;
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
