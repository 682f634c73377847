/** Folds the records that have equal keys into one partial row. */
import { type Batch, MiB } from '../../batch/batch.js';
import { heap, Literal } from '../../batch/heap.js';
import { CHARACTERS } from '../../codecs/json/characters.js';
import type { FieldTree } from '../../codecs/json/fields.js';
import { closeWith } from '../../codecs/json/members.js';
import { RowWriter } from '../../codecs/json/row-writer.js';
import type { Combiner } from '../row-wise/simple-stage.js';
import { HOLE } from '../row-wise/templates.js';
import type { AggregateQuery } from '../syntax/shapes.js';
import { familyConflict } from '../whole/table.js';
import { Accumulator } from './accumulator.js';
import { GroupTable } from './group-table.js';

const { bytes } = heap;
const { COMMA, OPEN_BRACE, CLOSE_BRACE } = CHARACTERS;

const MOST_GROUPS = 500_000;
const MOST_KEY_BYTES = 32 * MiB;

export class GroupCombiner implements Combiner {
  readonly keyCount: number;
  readonly uses: Accumulator[];
  readonly extremes: Accumulator[];
  /** The columns of a partial row. */
  readonly names: string[] = [];
  /** Whether a group has had to be split in two, so that its rows must still be merged. */
  hasSplitGroups = false;
  private readonly sums: Accumulator[];
  private groups = new GroupTable();

  constructor({ partial, keyCount, measures }: AggregateQuery, tree: FieldTree) {
    this.keyCount = keyCount;
    this.uses = [];
    for (const [index, item] of partial.items.entries()) {
      if (item.kind !== 'computed') continue;
      this.names.push(item.name);
      const measure = measures[index - keyCount];
      if (measure) this.uses.push(new Accumulator(measure, tree.takeSlot(), item.value.sql));
    }
    this.extremes = this.uses.filter(({ measure }) => measure === 'min' || measure === 'max');
    this.sums = this.uses.filter(({ measure }) => measure === 'sum');
  }

  get groupCount(): number {
    return this.groups.count;
  }

  /** Whether the groups should be handed on, to keep memory flat. */
  get isLarge(): boolean {
    return this.groups.count > MOST_GROUPS || this.groups.keyBytes > MOST_KEY_BYTES;
  }

  add(start: number, end: number): string | undefined {
    const { extremes, sums, uses } = this;
    for (let index = 0; index < extremes.length; index++) {
      const extreme = extremes[index]!;
      if (!extreme.conflicts()) continue;
      const found = extreme.comparesText ? 'a number' : 'a text';
      return familyConflict(extreme.sql, found, extreme.family!);
    }
    let group = this.groups.find(start, end);
    for (let index = 0; index < sums.length; index++) {
      if (sums[index]!.hasRoomIn(group)) continue;
      // A sum is about to pass 2^53, so the group goes on in a new row, which DuckDB adds exactly.
      group = this.groups.renew(group, start, end);
      this.hasSplitGroups = true;
    }
    for (let index = 0; index < uses.length; index++) uses[index]!.add(group);
    return undefined;
  }

  /** One row for each group. The groups are then forgotten. */
  *takeRows(): Generator<Batch> {
    const prefixes = this.names.map((name) => new Literal(`${JSON.stringify(name)}:`));
    const rows = new RowWriter();
    for (let group = 0; group < this.groups.count; group++) {
      rows.endRow(this.writeRow(group, prefixes, rows.position));
      if (rows.isFull) yield rows.take();
    }
    if (rows.count > 0) yield rows.take();
    this.clear();
  }

  clear(): void {
    this.groups = new GroupTable();
    this.hasSplitGroups = false;
    for (const use of this.uses) use.clearGroups();
  }

  private writeRow(group: number, prefixes: Literal[], from: number): number {
    const key = this.groups.keyOf(group);
    let out = from;
    let p = 0;
    bytes[out++] = OPEN_BRACE;
    for (let column = 0; column < prefixes.length; column++) {
      out = prefixes[column]!.write(out);
      if (column < this.keyCount) {
        for (; key[p] !== HOLE; p++) bytes[out++] = key[p]!;
        p++;
      } else {
        out = this.uses[column - this.keyCount]!.write(group, out);
      }
      bytes[out++] = COMMA;
    }
    return closeWith(out, CLOSE_BRACE);
  }
}
