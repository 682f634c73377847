/** A simple query, compiled for batches whose columns have one set of declared types. */
import type { ColumnType, ColumnTypes } from '../../batch/batch.js';
import { type FieldTree, foldCase } from '../../codecs/json/fields.js';
import type { RecordReader } from '../../codecs/json/record-reader.js';
import type { RowWriter } from '../../codecs/json/row-writer.js';
import { Kind, slots } from '../../codecs/json/slots.js';
import { isDecimalType, isWrittenAsText, typeAt, unifyTypes } from '../column-types.js';
import { Constants } from '../compile/emitter.js';
import type { MeasureUse, Use, Variant } from '../compile/variant.js';
import type { FlowColumn } from '../duckdb/flow.js';
import { addValue, beginLine, endLine } from '../duckdb/lines.js';
import type { Session } from '../duckdb/session.js';
import { NULL_TYPE } from '../structure.js';
import { computedParts, type SimpleQuery } from '../syntax/shapes.js';
import { itemColumn } from './deferred-query.js';
import type { DeferredRows } from './deferred-rows.js';
import { ExpressionTable } from './expression-table.js';
import { isColumn, RecordTypes, type SlotField } from './record-types.js';
import { RowKernelBuilder } from './row-kernel.js';

const { kinds, starts, ends } = slots;

/** Past this many compiled variants or nested types, a program is thrown away and begun again. */
const MOST_VARIANTS = 4096;

/** Makes the items after the keys measures, and the keys the whole output. */
export interface Grouping {
  keyCount: number;
  uses: MeasureUse[];
}

export class Program {
  readonly constants = new Constants();
  readonly tables: ExpressionTable[];
  /** Takes the current record through the query. */
  readonly kernel: Variant;
  private readonly template: Variant;
  private readonly types: RecordTypes;
  private readonly fields: SlotField[];

  constructor(
    session: Session,
    private readonly query: SimpleQuery,
    tree: FieldTree,
    private readonly inputTypes: ColumnTypes | undefined,
    private readonly grouping?: Grouping,
  ) {
    this.types = new RecordTypes(query.fields, tree, inputTypes);
    this.fields = [...this.types.fields.values()];
    const binder = { session, types: this.types, constants: this.constants };
    this.tables = computedParts(query).map(
      (part, index) =>
        new ExpressionTable(part, this.useOf(index - query.conditions.length), binder),
    );
    const builder = new RowKernelBuilder(query, this.tables, tree, binder);
    this.kernel = grouping ? builder.grouping(grouping.keyCount) : builder.projecting();
    this.template = builder.template();
  }

  private useOf(itemIndex: number): Use {
    if (itemIndex < 0) return { as: 'condition' };
    if (!this.grouping) return { as: 'json' };
    return this.grouping.uses[itemIndex - this.grouping.keyCount] ?? { as: 'key' };
  }

  get isOvergrown(): boolean {
    const variants = this.tables.reduce((sum, table) => sum + table.size, 0);
    return (
      variants > MOST_VARIANTS + this.tables.length || this.types.structureCount > MOST_VARIANTS
    );
  }

  /** Gives the current record's objects and arrays their full types, as the kernel does. */
  refineKinds(): void {
    for (const field of this.fields) {
      if (!field.declared && kinds[field.slot]! >= Kind.OBJECT) this.types.refine(field);
    }
  }

  /** Notes what the current record needs compiled. The returned function compiles it. */
  planForRecord(): () => Promise<void> {
    const missing = this.tables.map((table) => ({ table, kinds: table.unboundKinds() }));
    return async () => {
      for (const { table, kinds: unbound } of missing) if (unbound) await table.add(unbound);
    };
  }

  /** Leaves the current record to DuckDB, and returns the end of the template for its row. */
  defer(deferred: DeferredRows, reader: RecordReader, draft: RowWriter): number {
    const { fields } = this;
    const templateEnd = this.template(draft.position);
    let signature = '';
    for (const { slot } of fields) signature += String.fromCharCode(kinds[slot]!);
    const group = deferred.groupFor(signature, () => this.columnsOfRecord());
    let out = beginLine(templateEnd, group.count);
    for (const { slot, declared } of fields) {
      if (kinds[slot]! <= Kind.NULL) continue;
      out = addValue(out, slot, starts[slot]!, ends[slot]!, isDecimalType(declared));
    }
    deferred.add(group, templateEnd, endLine(out), reader, draft);
    return templateEnd;
  }

  private columnsOfRecord(): FlowColumn[] {
    return this.fields
      .filter((field) => isColumn(field, kinds[field.slot]!))
      .map((field) => {
        const type = field.declared?.sql ?? this.types.jsonType(field, kinds[field.slot]!);
        return { name: field.column, type, key: field.slot };
      });
  }

  /** The types to declare for the output, given those of the rows that DuckDB just made. */
  outputTypes(deferred: DeferredRows): ColumnTypes | undefined {
    const types = new Map<string, ColumnType>();
    const replaced = new Set(this.query.items.map((item) => item.kind !== 'star' && item.name));
    let computedCount = 0;
    for (const item of this.query.items) {
      if (item.kind === 'star') {
        const excluded = item.excluded.map(foldCase);
        for (const [name, type] of this.inputTypes ?? []) {
          if (!replaced.has(name) && !excluded.includes(foldCase(name))) types.set(name, type);
        }
        continue;
      }
      const type =
        item.kind === 'field'
          ? typeAt(this.inputTypes, item.path)
          : this.computedType(computedCount++, deferred);
      if (type) types.set(item.name, type);
    }
    return types.size > 0 ? types : undefined;
  }

  /**
   * A type that varies with the record is not declared: the next stage would then bind each
   * record by the types of the others in its batch.
   */
  private computedType(index: number, deferred: DeferredRows): ColumnType | undefined {
    const deferredType = deferred.resultTypes.get(itemColumn(index));
    const table = this.tables[this.query.conditions.length + index]!;
    const compiledTypes = this.grouping ? [] : [...table.resultTypes];
    const sql = compiledTypes.reduce(unifyTypes, deferredType?.sql ?? NULL_TYPE);
    const type = sql === deferredType?.sql ? deferredType : { sql };
    if (this.grouping) {
      const mayHoldStandIns = deferred.hasNonFinite && (sql === 'DOUBLE' || sql === 'FLOAT');
      return mayHoldStandIns || isDecimalType(type) || isWrittenAsText(sql) ? type : undefined;
    }
    const isFixed = table.computed.isCast || table.fields.every((field) => field.declared);
    return sql !== NULL_TYPE && (isFixed || isWrittenAsText(sql)) ? type : undefined;
  }
}
