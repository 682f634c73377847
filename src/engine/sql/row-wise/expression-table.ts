/** One expression's compiled variants, by the kinds of the fields that it reads. */
import { Kind, slots } from '../../codecs/json/slots.js';
import { bindWithNulls } from '../binding.js';
import { NotCompilable, type PlanNode, readLastColumn, type SqlType } from '../compile/bound.js';
import { type Constants, Status } from '../compile/emitter.js';
import { compileVariant, type Use, type Variant } from '../compile/variant.js';
import { convert, type FlowColumn, nullOf } from '../duckdb/flow.js';
import type { Session } from '../duckdb/session.js';
import { quoteName } from '../quote.js';
import { NULL_TYPE } from '../structure.js';
import type { Computed } from '../syntax/shapes.js';
import { isColumn, type RecordTypes, type SlotField } from './record-types.js';

/** A variant, or the status of a record for which the expression does not bind. */
export type Entry = Variant | number;

/** Arrays nested one deep per field and indexed by its kind. Generated code reads them. */
type Trie = (Trie | Entry | undefined)[];

const deferred: Variant = () => Status.DEFERRED;

function newTrie(): Trie {
  return Array.from({ length: Kind.FIRST_STRUCTURE }, () => undefined);
}

interface StandIn extends FlowColumn {
  field: SlotField;
  kind: number;
}

export interface Binder {
  session: Session;
  types: RecordTypes;
  constants: Constants;
}

export interface Compiled {
  entry: Entry;
  type?: SqlType;
  /** Why DuckDB runs it. */
  obstacle?: string;
}

export class ExpressionTable {
  readonly fields: SlotField[];
  /** With no fields, the one entry is at index 0. */
  readonly entries = newTrie();
  /** The types of the compiled variants. */
  readonly resultTypes = new Set<string>();
  size = 0;

  constructor(
    readonly computed: Computed,
    private readonly use: Use,
    private readonly binder: Binder,
  ) {
    this.fields = computed.fields.map((field) => binder.types.fields.get(field)!);
  }

  /** The kinds in the current record, unless there is an entry for them. */
  unboundKinds(): number[] | undefined {
    const kinds = this.fields.map(({ slot }) => slots.kinds[slot]!);
    return this.leafFor(kinds)[kinds.at(-1) ?? 0] === undefined ? kinds : undefined;
  }

  async add(kinds: number[]): Promise<void> {
    const { entry, type, obstacle } = await this.compile(kinds);
    if (type && !obstacle && type.class !== 'null') this.resultTypes.add(type.name);
    this.leafFor(kinds)[kinds.at(-1) ?? 0] = entry;
    this.size++;
  }

  async compile(kinds: number[]): Promise<Compiled> {
    const { session, types, constants } = this.binder;
    // Each dead letter quotes it.
    const sql = this.computed.sql.replace(/(?<=^.{200}).+/s, '…');
    const standIns = this.fields
      .map((field, index): StandIn => {
        const kind = kinds[index]!;
        return { field, kind, name: field.column, type: types.jsonType(field, kind) };
      })
      .filter(({ field, kind }) => isColumn(field, kind));
    const binding = await bindWithNulls<StandIn, PlanNode>(session, standIns, (columns) =>
      this.sqlOver(columns),
    );
    if ('complaint' in binding) {
      return { entry: constants.statusFor(`${binding.complaint} (in ${sql})`) };
    }

    const bound = readLastColumn(binding.plan);
    const { type } = bound;
    const objection = this.use.as === 'measure' ? this.use.objectTo(type) : undefined;
    if (objection) return { entry: constants.statusFor(objection), type };
    const fields = standIns.map(({ field, kind }) => ({ slot: field.slot, kind }));
    try {
      const source = { sql, bound, fields, use: this.use };
      return { entry: compileVariant(source, constants), type };
    } catch (error) {
      if (!(error instanceof NotCompilable)) throw error;
      return { entry: deferred, type, obstacle: error.message };
    }
  }

  /** The innermost projection stands for the record, and the next gives it its declared types. */
  private sqlOver(columns: StandIn[]): string {
    const raw = columns.map(({ type }, index) => `${nullOf(type)} AS c${index}`);
    const typed = columns.map(({ field: { declared }, name }, index) => {
      const hasType = declared && declared.sql !== NULL_TYPE;
      return `${hasType ? convert(`c${index}`, declared.sql) : `c${index}`} AS ${quoteName(name)}`;
    });
    const { sql, aliases } = this.computed;
    const value = this.use.as === 'condition' ? `CAST(${sql} AS BOOLEAN)` : sql;
    const table = `SELECT ${typed.join(', ') || 0} FROM (SELECT ${raw.join(', ') || 0})`;
    return `SELECT ${[...aliases, value].join(', ')} FROM (${table})`;
  }

  private leafFor(kinds: number[]): Trie {
    let trie = this.entries;
    for (const kind of kinds.slice(0, -1)) trie = (trie[kind] ??= newTrie()) as Trie;
    return trie;
  }
}
