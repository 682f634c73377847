/** One measure's running value for every group. */
import { heap, loadBytes, reserveText, resetScratch } from '../../batch/heap.js';
import { POWERS_OF_TEN } from '../../codecs/json/doubles.js';
import { Kind, slots } from '../../codecs/json/slots.js';
import { writeDecimal, writeDouble } from '../../codecs/json/write-number.js';
import {
  writeBoolean,
  writeJsonDate,
  writeJsonTimestamp,
  writeNull,
  writeText,
} from '../../codecs/json/write-value.js';
import { isNumberType, isWrittenAsText } from '../column-types.js';
import type { SqlType } from '../compile/bound.js';
import { isZoned } from '../compile/casts.js';
import type { MeasureUse } from '../compile/variant.js';
import type { Measure } from '../syntax/shapes.js';
import type { Family } from '../whole/table.js';

const { bytes } = heap;
const { kinds, starts, ends, numbers } = slots;

/** Each group has an exact part, a part in doubles, and the kinds of value it has had. */
const EXACT = 0;
const APPROXIMATE = 1;
const SEEN = 2;
const STRIDE = 3;
const SAW_EXACT = 1;
const SAW_FRACTION = 2;

export class Accumulator implements MeasureUse {
  readonly as = 'measure';
  /** For min and max: whether the values compared are texts, and how many were not of that sort. */
  comparesText: boolean | undefined;
  agreeing = 0;
  dissenting = 0;
  private state = new Float64Array(64 * STRIDE);
  private texts: (Buffer | undefined)[] = [];
  /** The type of the values stored as `Kind.INTEGER`. The first variant to be compiled sets it. */
  private exactType: SqlType | undefined;
  private unit = 1;
  private hasFractions = false;
  readonly isSum: boolean;
  /** Makes the greater of two values the one that min or max wants. */
  private readonly direction: number;

  constructor(
    readonly measure: Measure,
    readonly slot: number,
    readonly sql: string,
  ) {
    this.isSum = measure === 'sum' || measure === 'count';
    this.direction = measure === 'min' ? -1 : 1;
  }

  objectTo({ name, class: typeClass }: SqlType): string | undefined {
    const canAdd = isNumberType(name) || ['null', 'boolean', 'interval'].includes(typeClass);
    return this.isSum && !canAdd
      ? `sum and avg need a number, but ${this.sql} is ${name}`
      : undefined;
  }

  kindFor(type: SqlType): number | undefined {
    if (type.class === 'double') return this.isNumeric ? Kind.FRACTION : undefined;
    if (type.class === 'text') return Kind.TEXT;
    if (!['integer', 'decimal', 'boolean', 'date', 'timestamp'].includes(type.class))
      return undefined;
    const exact = (this.exactType ??= type);
    this.unit = POWERS_OF_TEN[exact.scale]!;
    const isWhole = (either: SqlType): boolean =>
      either.class === 'integer' || (this.isSum && either.class === 'boolean');
    const fits =
      (isWhole(type) && isWhole(exact)) ||
      (type.class === exact.class && type.scale === exact.scale);
    return fits ? Kind.INTEGER : undefined;
  }

  private get isNumeric(): boolean {
    return this.isSum || !this.exactType || isNumberType(this.exactType.name);
  }

  /** Whether the current record's value cannot be compared with those before it. */
  conflicts(): boolean {
    const kind = kinds[this.slot];
    if (kind === Kind.NULL) return false;
    this.comparesText ??= kind === Kind.TEXT;
    const conflicts = this.comparesText !== (kind === Kind.TEXT);
    if (conflicts) this.dissenting++;
    else this.agreeing++;
    return conflicts;
  }

  /** Takes in the current record's value. */
  add(group: number): void {
    const at = group * STRIDE;
    if (at >= this.state.length) this.grow();
    const { slot, state } = this;
    const kind = kinds[slot];
    if (kind === Kind.NULL) return;
    const value = numbers[slot]!;
    const seen = state[at + SEEN]!;
    const isFraction = kind === Kind.FRACTION;
    state[at + SEEN] = seen | (isFraction ? SAW_FRACTION : SAW_EXACT);
    if (isFraction) this.hasFractions = true;
    if (kind === Kind.TEXT) {
      this.keepExtremeText(group);
    } else if (!this.isSum) {
      const candidate = isFraction ? value : value / this.unit;
      const isBetter = (candidate - state[at + APPROXIMATE]!) * this.direction > 0;
      if (seen === 0 || isBetter) state[at + APPROXIMATE] = candidate;
    } else if (isFraction) {
      state[at + APPROXIMATE]! += value;
    } else {
      state[at + EXACT]! += value;
    }
  }

  /** Whether adding the current record's value to the group keeps an exact sum exact. */
  hasRoomIn(group: number): boolean {
    if (!this.isSum || kinds[this.slot] !== Kind.INTEGER) return true;
    const sum = (this.state[group * STRIDE + EXACT] ?? 0) + numbers[this.slot]!;
    return Math.abs(sum) <= Number.MAX_SAFE_INTEGER;
  }

  private keepExtremeText(group: number): void {
    const [start, end] = [starts[this.slot]!, ends[this.slot]!];
    let best = this.texts[group];
    if (best) {
      let offset = 0;
      const shared = Math.min(best.length, end - start);
      while (offset < shared && bytes[start + offset] === best[offset]) offset++;
      const order =
        offset < shared ? bytes[start + offset]! - best[offset]! : end - start - best.length;
      if (order * this.direction <= 0) return;
    }
    if (best?.length !== end - start) best = this.texts[group] = Buffer.allocUnsafe(end - start);
    for (let offset = 0; offset < best.length; offset++) best[offset] = bytes[start + offset]!;
  }

  private grow(): void {
    const larger = new Float64Array(this.state.length * 2);
    larger.set(this.state);
    this.state = larger;
  }

  write(group: number, out: number): number {
    const at = group * STRIDE;
    const seen = this.state[at + SEEN]!;
    if (seen === 0) return writeNull(out);
    const text = this.texts[group];
    if (text) {
      resetScratch();
      const start = reserveText(text.length);
      return writeText(out, start, loadBytes(start, text));
    }
    const [exact, approximate] = [this.state[at + EXACT]!, this.state[at + APPROXIMATE]!];
    if (seen & SAW_FRACTION) return writeDouble(out, exact / this.unit + approximate);
    return this.writeExact(out, this.isSum ? exact : Math.round(approximate * this.unit));
  }

  private writeExact(out: number, value: number): number {
    const type = this.exactType!;
    if (this.isNumeric) return writeDecimal(out, value, type.scale);
    if (type.class === 'boolean') return writeBoolean(out, value === 1);
    return type.class === 'date'
      ? writeJsonDate(out, value)
      : writeJsonTimestamp(out, value, isZoned(type));
  }

  /** The type that DuckDB would give the measure over the records so far. */
  get resultType(): string | undefined {
    if (this.measure === 'count') return 'BIGINT';
    if (this.hasFractions) return 'DOUBLE';
    const type = this.comparesText ? undefined : this.exactType;
    if (type?.class === 'decimal') return `DECIMAL(38,${type.scale})`;
    return type && this.isSum ? 'HUGEINT' : type?.name;
  }

  get family(): Family | undefined {
    if (this.comparesText === undefined) return undefined;
    if (this.comparesText || isWrittenAsText(this.resultType ?? '')) return 'a text';
    return this.resultType === 'BOOLEAN' ? 'a boolean' : 'a number';
  }

  /** Forgets the groups, but not what sort of value is compared. */
  clearGroups(): void {
    this.state = new Float64Array(64 * STRIDE);
    this.texts = [];
    this.hasFractions = false;
  }
}
