/** The SQL type of each named field in the current record. */
import type { ColumnType, ColumnTypes } from '../../batch/batch.js';
import type { FieldTree } from '../../codecs/json/fields.js';
import { Kind, slots } from '../../codecs/json/slots.js';
import { typeAt } from '../column-types.js';
import { SCALAR_TYPES, typeOfValue } from '../structure.js';
import type { QueryField } from '../syntax/references.js';

const { kinds, starts } = slots;

export interface SlotField extends QueryField {
  slot: number;
  /** The type that the batch gives it, which then holds for every record. */
  declared: ColumnType | undefined;
}

export class RecordTypes {
  readonly fields: ReadonlyMap<QueryField, SlotField>;
  private readonly structures: string[] = [];
  private readonly kindsByStructure = new Map<string, number>();

  constructor(fields: readonly QueryField[], tree: FieldTree, types: ColumnTypes | undefined) {
    const withSlot = (field: QueryField): [QueryField, SlotField] => {
      const decoded = tree.field(field.path);
      decoded.needsNumber = true;
      return [field, { ...field, slot: decoded.slot, declared: typeAt(types, field.path) }];
    };
    this.fields = new Map(fields.map(withSlot));
  }

  get structureCount(): number {
    return this.structures.length;
  }

  /** Replaces the kind of an object or array by one that stands for its whole type. */
  refine({ slot, innerPaths }: SlotField): number {
    const structure = typeOfValue(starts[slot]!, innerPaths);
    let kind = this.kindsByStructure.get(structure);
    if (kind === undefined) {
      kind = Kind.FIRST_STRUCTURE + this.structures.push(structure) - 1;
      this.kindsByStructure.set(structure, kind);
    }
    kinds[slot] = kind;
    return kind;
  }

  /** The type of the value as JSON holds it. */
  jsonType(field: SlotField, kind: number): string {
    if (kind >= Kind.FIRST_STRUCTURE) return this.structures[kind - Kind.FIRST_STRUCTURE]!;
    return SCALAR_TYPES[kind] ?? field.declared!.sql;
  }
}

/** Whether the field is a column for a record in which it has this kind. */
export function isColumn(field: QueryField, kind: number): boolean {
  return kind !== Kind.ABSENT || !field.isOptional;
}
