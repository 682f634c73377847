/** Gathers many batches into one table that DuckDB can read, with one type for each column. */
import { type Batch, BATCH_BYTES, type ColumnType, type Sink } from '../../batch/batch.js';
import { heap, OUTPUT_START } from '../../batch/heap.js';
import { type Extent, ScratchFile } from '../../batch/spool.js';
import { CHARACTERS } from '../../codecs/json/characters.js';
import { RecordReader } from '../../codecs/json/record-reader.js';
import { isDecimalType, typeAt, unifyTypes } from '../column-types.js';
import type { FlowColumn, LinesFile } from '../duckdb/flow.js';
import { addValue, beginLine, endLine } from '../duckdb/lines.js';
import type { FieldWatch } from '../field-watch.js';
import { type Column, isNullAt, MAX_COLUMNS, RecordColumns } from '../record-columns.js';
import { NULL_TYPE, Structure } from '../structure.js';
import type { DuckDbQuery } from '../syntax/shapes.js';

const { bytes } = heap;
const { QUOTE, OPEN_BRACE, OPEN_BRACKET, LOWER_T, LOWER_F } = CHARACTERS;

/** In order of preference, where records are evenly divided. */
const FAMILIES = ['a number', 'a text', 'a boolean', 'an object', 'a list'] as const;
export type Family = (typeof FAMILIES)[number];
const SAMPLED_RECORDS = 1000;

function familyAt(start: number): Family {
  const first = bytes[start];
  if (first === QUOTE) return 'a text';
  if (first === LOWER_T || first === LOWER_F) return 'a boolean';
  if (first === OPEN_BRACE) return 'an object';
  return first === OPEN_BRACKET ? 'a list' : 'a number';
}

export function familyConflict(name: string, found: Family, usual: Family): string {
  return `${name} is ${found} here but ${usual} in the other records, and the query combines them`;
}

class ColumnState {
  readonly structure = new Structure();
  /** What the batches so far have declared, and what the current one does. */
  declaredSoFar = NULL_TYPE;
  declared: ColumnType | undefined;
  batchNumber = -1;
}

export class Table {
  readonly record: RecordColumns;
  readonly file = new ScratchFile();
  private readonly reader: RecordReader;
  private states: ColumnState[] = [];
  /** The kind of value that each field which the query computes with must have. */
  private readonly families = new Map<string, Family>();
  private longestLine = 0;
  private batchCount = 0;

  constructor(query: Pick<DuckDbQuery, 'fields' | 'needsAllFields'>) {
    this.record = new RecordColumns(query);
    this.reader = new RecordReader(this.record.tree);
  }

  /** Settles a column's family in advance of its records. */
  expect(name: string, family: Family): void {
    this.families.set(name, family);
  }

  /** Returns where the batch's lines lie in the file. Each is numbered by its record's start. */
  add(batch: Batch, sink: Pick<Sink, 'reject'>, watch?: FieldWatch): Extent {
    const { reader, record } = this;
    const { at } = this.file.append(bytes.subarray(0, 0));
    if (this.batchCount++ === 0) this.settleFamilies(batch);
    reader.open(batch, sink);
    let out = OUTPUT_START;
    while (reader.next()) {
      watch?.observe();
      const refusal = record.readRecord()
        ? this.conflictInRecord(batch)
        : `the records have more than ${MAX_COLUMNS} different fields`;
      if (refusal === undefined) out = this.writeLine(out);
      else reader.reject(refusal);
      if (out - OUTPUT_START < BATCH_BYTES) continue;
      this.file.append(bytes.subarray(OUTPUT_START, out));
      out = OUTPUT_START;
    }
    const last = this.file.append(bytes.subarray(OUTPUT_START, out));
    return { at, size: last.at + last.size - at };
  }

  /** The family that most of the first records give a field is the one that all must have. */
  private settleFamilies(batch: Batch): void {
    const votes = new Map<string, Family[]>();
    const { values } = this.record;
    this.reader.open(batch, { reject: () => {} });
    for (let left = SAMPLED_RECORDS; left > 0 && this.reader.next(); left--) {
      this.record.readRecord();
      for (const [index, { name, member, field }] of values.columns
        .slice(0, values.count)
        .entries()) {
        const isFree = !field || field.mayBeMixed || typeAt(batch.types, [member]) !== undefined;
        if (isFree || isNullAt(values.starts[index]!)) continue;
        if (!votes.has(name)) votes.set(name, []);
        votes.get(name)!.push(familyAt(values.starts[index]!));
      }
    }
    for (const [name, cast] of votes) {
      const counts = FAMILIES.map((family) => cast.filter((vote) => vote === family).length);
      if (!this.families.has(name))
        this.expect(name, FAMILIES[counts.indexOf(Math.max(...counts))]!);
    }
  }

  private stateOf(column: Column, batch: Batch): ColumnState {
    const state = (this.states[column.key] ??= new ColumnState());
    if (state.batchNumber !== this.batchCount) {
      state.batchNumber = this.batchCount;
      state.declared = typeAt(batch.types, [column.member]);
      state.declaredSoFar = unifyTypes(state.declaredSoFar, state.declared?.sql ?? NULL_TYPE);
    }
    return state;
  }

  private conflictInRecord(batch: Batch): string | undefined {
    const { count, columns, starts } = this.record.values;
    for (let index = 0; index < count; index++) {
      const column = columns[index]!;
      const { declared } = this.stateOf(column, batch);
      if (declared || !column.field || column.field.mayBeMixed || isNullAt(starts[index]!))
        continue;
      const found = familyAt(starts[index]!);
      const usual = this.families.get(column.name);
      if (usual === undefined) this.expect(column.name, found);
      else if (usual !== found) return familyConflict(column.name, found, usual);
    }
    return undefined;
  }

  private writeLine(start: number): number {
    const { count, columns, starts, ends } = this.record.values;
    let out = beginLine(start, this.reader.start());
    for (let index = 0; index < count; index++) {
      if (isNullAt(starts[index]!)) continue;
      const { key } = columns[index]!;
      const { declared, structure } = this.states[key]!;
      if (!declared) structure.observe(starts[index]!);
      out = addValue(out, key, starts[index]!, ends[index]!, isDecimalType(declared));
    }
    out = endLine(out);
    this.longestLine = Math.max(this.longestLine, out - start);
    return out;
  }

  get lines(): LinesFile {
    this.file.append(bytes.subarray(0, 0));
    return { path: this.file.path, longestLine: this.longestLine };
  }

  columns(): FlowColumn[] {
    const { columns } = this.record;
    const present = columns.map(({ key, name, field }): FlowColumn => {
      const { structure, declaredSoFar } = this.states[key] ?? new ColumnState();
      for (const path of field?.innerPaths ?? []) structure.include(path);
      return { name, key, type: unifyTypes(declaredSoFar, structure.sqlType()) };
    });
    const missing = this.record.missingFrom(columns);
    return [...present, ...missing.map(({ column }) => ({ name: column, type: NULL_TYPE }))];
  }

  clear(): void {
    this.file.remove();
    this.record.clear();
    this.families.clear();
    this.states = [];
    this.longestLine = 0;
    this.batchCount = 0;
  }
}
