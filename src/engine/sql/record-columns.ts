/** Maps the members of whole records to the columns of a query that DuckDB runs as written. */
import { heap } from '../batch/heap.js';
import { CHARACTERS } from '../codecs/json/characters.js';
import { type Field, FieldTree, foldCase } from '../codecs/json/fields.js';
import { findField } from '../codecs/json/object-decoder.js';
import { nextItem, skipColon, skipString, skipValue } from '../codecs/json/scan.js';
import { Kind, RECORD_SLOT, slots } from '../codecs/json/slots.js';
import { KeyIndex } from './structure.js';
import { type QueryField, unusedName } from './syntax/references.js';
import type { DuckDbQuery } from './syntax/shapes.js';

const { bytes } = heap;
const { kinds, starts, ends } = slots;

export const MAX_COLUMNS = 10_000;

export interface Column {
  /** Numbers the columns in the order in which they were first seen. */
  key: number;
  name: string;
  /** Its key in the records. */
  member: string;
  /** Present if the query names it. */
  field: QueryField | undefined;
}

export class RecordColumns {
  readonly tree = new FieldTree();
  /** The values of the current record, as parallel lists of `count` entries. */
  readonly values = {
    count: 0,
    columns: [] as Column[],
    starts: [] as number[],
    ends: [] as number[],
  };
  columns: Column[] = [];
  /** Where each column's value last stood in `values`. */
  private readonly placeOf: number[] = [];
  private readonly named = new Map<Field, QueryField>();
  private namedColumns = new Map<QueryField, Column>();
  private byMember = new KeyIndex<Column>();
  private takenNames = new Set<string>();

  constructor(private readonly query: Pick<DuckDbQuery, 'fields' | 'needsAllFields'>) {
    for (const field of query.fields) this.named.set(this.tree.field(field.path), field);
    this.clear();
  }

  clear(): void {
    this.columns = [];
    this.namedColumns = new Map();
    this.byMember = new KeyIndex();
    this.takenNames = new Set(this.query.fields.map(({ column }) => foldCase(column)));
  }

  /** The fields that must be columns of NULL when `present` lacks them. */
  missingFrom(present: readonly Column[]): QueryField[] {
    const isMissing = (field: QueryField): boolean =>
      !present.some((column) => column.field === field);
    return this.query.fields.filter((field) => !field.isOptional && isMissing(field));
  }

  /** Fills `values`. Returns false if the record would make more than `MAX_COLUMNS` columns. */
  readRecord(): boolean {
    this.values.count = 0;
    if (this.query.needsAllFields) return this.readAllMembers();
    for (const [{ slot }, field] of this.named) {
      if (kinds[slot] === Kind.ABSENT) continue;
      this.addValue(this.columnOf(field, field.path[0] as string), starts[slot]!, ends[slot]!);
    }
    return true;
  }

  private readAllMembers(): boolean {
    let key = nextItem(starts[RECORD_SLOT]!);
    let keyEnd = 0;
    const create = (member: string): Column => {
      const field = findField(this.tree.root, key, keyEnd);
      if (field) return this.columnOf(this.named.get(field)!, member);
      return this.addColumn(unusedName(member.replaceAll('\0', ''), this.takenNames), member);
    };
    for (let position = 0; key >= 0; position++) {
      if (this.columns.length >= MAX_COLUMNS) return false;
      keyEnd = skipString(key);
      const value = skipColon(keyEnd);
      const valueEnd = skipValue(value, 0);
      this.addValue(this.byMember.find(position, key, keyEnd, create), value, valueEnd);
      key = nextItem(valueEnd);
    }
    return true;
  }

  private addValue(column: Column, start: number, end: number): void {
    const { values } = this;
    // Of two members with one key, the last counts.
    const earlier = this.placeOf[column.key] ?? values.count;
    const isRepeated = earlier < values.count && values.columns[earlier] === column;
    const place = isRepeated ? earlier : values.count++;
    this.placeOf[column.key] = place;
    values.columns[place] = column;
    values.starts[place] = start;
    values.ends[place] = end;
  }

  private columnOf(field: QueryField, member: string): Column {
    let column = this.namedColumns.get(field);
    if (!column) {
      // A star shows the record's spelling.
      const isSameName = foldCase(member) === foldCase(field.column);
      column = this.addColumn(isSameName ? member : field.column, member, field);
      this.namedColumns.set(field, column);
    }
    return column;
  }

  private addColumn(name: string, member: string, field?: QueryField): Column {
    const column = { key: this.columns.length, name, member, field };
    this.columns.push(column);
    return column;
  }
}

export function isNullAt(start: number): boolean {
  return bytes[start] === CHARACTERS.LOWER_N;
}
