/** Infers one SQL type for all the JSON values that a column has held. */
import { heap, spanEquals } from '../batch/heap.js';
import { CHARACTERS } from '../codecs/json/characters.js';
import { foldCase, type Step } from '../codecs/json/fields.js';
import { readJsonString, readValue } from '../codecs/json/read-value.js';
import { nextItem, skipColon, skipSpace, skipString, skipValue } from '../codecs/json/scan.js';
import { Kind, slots, SPARE_SLOT } from '../codecs/json/slots.js';
import { quoteName } from './quote.js';

const { bytes, buffer } = heap;
const { kinds, numbers } = slots;
const { OPEN_BRACE, OPEN_BRACKET } = CHARACTERS;

/** An object with more keys, or a value nested deeper, stays JSON. */
const MAX_STRUCT_MEMBERS = 1000;
const MAX_STRUCT_DEPTH = 24;

export const NULL_TYPE = '"NULL"';
/** Holds both 64-bit integers and everyday fractions exactly. */
export const EXACT_MIXED_TYPE = 'DECIMAL(38,18)';

export const SCALAR_TYPES: Readonly<Record<number, string>> = {
  [Kind.ABSENT]: NULL_TYPE,
  [Kind.NULL]: NULL_TYPE,
  [Kind.BOOLEAN]: 'BOOLEAN',
  [Kind.INTEGER]: 'BIGINT',
  [Kind.FRACTION]: 'DOUBLE',
  [Kind.TEXT]: 'VARCHAR',
  [Kind.WIDE_INTEGER]: 'BIGINT',
  [Kind.HUGE_INTEGER]: 'HUGEINT',
};

const bit = (kind: number): number => 1 << kind;
const WIDE_NUMBERS = bit(Kind.WIDE_INTEGER) | bit(Kind.HUGE_INTEGER);
const NUMBERS = bit(Kind.INTEGER) | bit(Kind.FRACTION) | WIDE_NUMBERS;

/** Finds an entry by a key's JSON text. It is quickest when keys keep their order. */
export class KeyIndex<Entry> {
  readonly entries = new Map<string, Entry>();
  private readonly recent: { text: Buffer; entry: Entry }[] = [];

  /** `position` counts the members before this one in its object. */
  find(position: number, key: number, keyEnd: number, create: (name: string) => Entry): Entry {
    const guess = this.recent[position];
    if (guess && spanEquals(key, keyEnd, guess.text)) return guess.entry;
    const name = readJsonString(key, keyEnd);
    const entry = this.entries.has(name) ? this.entries.get(name)! : create(name);
    this.entries.set(name, entry);
    this.recent[position] = { text: Buffer.from(buffer.subarray(key, keyEnd)), entry };
    return entry;
  }
}

const newStructure = (): Structure => new Structure();

export class Structure {
  private seen = 0;
  private fitsExactMixed = true;
  private isIrregular = false;
  private members: KeyIndex<Structure> | undefined;
  private item: Structure | undefined;

  /** Takes in the checked value at `start` of the heap, and returns its end. */
  observe(start: number, depth = 0): number {
    const first = bytes[start];
    if (first !== OPEN_BRACE && first !== OPEN_BRACKET) return this.observeScalar(start);
    this.seen |= bit(first === OPEN_BRACE ? Kind.OBJECT : Kind.ARRAY);
    this.isIrregular ||= depth >= MAX_STRUCT_DEPTH;
    if (this.isIrregular) return skipValue(start, 0);
    let end = start;
    for (let p = nextItem(start), position = 0; p >= 0; p = nextItem(end), position++) {
      end =
        first === OPEN_BRACE ? this.observeMember(p, position, depth) : this.observeItem(p, depth);
    }
    return skipSpace(end === start ? start + 1 : end) + 1;
  }

  private observeScalar(start: number): number {
    const end = readValue(start, SPARE_SLOT, 0);
    const kind = kinds[SPARE_SLOT]!;
    if (kind !== Kind.NULL) this.seen |= bit(kind);
    if (kind === Kind.FRACTION || kind === Kind.HUGE_INTEGER) {
      const size = Math.abs(numbers[SPARE_SLOT]!);
      const hasFewDecimals = size === 0 || size >= 0.01 || (size >= 1e-9 && end - start <= 12);
      this.fitsExactMixed &&= size < 1e20 && hasFewDecimals;
    }
    return end;
  }

  private observeMember(key: number, position: number, depth: number): number {
    const keyEnd = skipString(key);
    const value = skipColon(keyEnd);
    this.members ??= new KeyIndex();
    this.isIrregular ||= this.members.entries.size > MAX_STRUCT_MEMBERS;
    if (this.isIrregular) return skipValue(value, 0);
    return this.members.find(position, key, keyEnd, newStructure).observe(value, depth + 1);
  }

  private observeItem(start: number, depth: number): number {
    return (this.item ??= new Structure()).observe(start, depth + 1);
  }

  /** Gives objects the member at `path` if they lack it, so that a query reads it as NULL. */
  include([step, ...rest]: readonly Step[]): void {
    if (typeof step === 'number') this.item?.include(rest);
    if (typeof step !== 'string' || this.seen !== bit(Kind.OBJECT)) return;
    const { entries } = (this.members ??= new KeyIndex());
    const name = [...entries.keys()].find((key) => foldCase(key) === foldCase(step)) ?? step;
    if (!entries.has(name)) entries.set(name, new Structure());
    entries.get(name)!.include(rest);
  }

  /** Values of different kinds give JSON, except that all numbers go together. */
  sqlType(isTopLevel = true): string {
    const { seen } = this;
    if (seen === 0) return NULL_TYPE;
    if ((seen & ~NUMBERS) === 0) return this.numberType(isTopLevel);
    if (this.isIrregular) return 'JSON';
    if (seen === bit(Kind.OBJECT)) return this.structType();
    if (seen === bit(Kind.ARRAY)) return `${this.item?.sqlType(false) ?? NULL_TYPE}[]`;
    if (seen === bit(Kind.TEXT)) return 'VARCHAR';
    return seen === bit(Kind.BOOLEAN) ? 'BOOLEAN' : 'JSON';
  }

  private numberType(isTopLevel: boolean): string {
    if (!(this.seen & bit(Kind.FRACTION))) {
      return this.seen & bit(Kind.HUGE_INTEGER) ? 'HUGEINT' : 'BIGINT';
    }
    if (!(this.seen & WIDE_NUMBERS)) return 'DOUBLE';
    if (!isTopLevel) return 'JSON';
    return this.fitsExactMixed ? EXACT_MIXED_TYPE : 'DOUBLE';
  }

  private structType(): string {
    const members = [...(this.members?.entries ?? [])];
    const names = new Set(members.map(([name]) => foldCase(name)));
    const hasBadName = names.has('') || members.some(([name]) => name.includes('\0'));
    if (members.length === 0 || names.size < members.length || hasBadName) return 'JSON';
    const parts = members.map(([name, member]) => `${quoteName(name)} ${member.sqlType(false)}`);
    return `STRUCT(${parts.join(', ')})`;
  }
}

/** The type of the one checked value at `start` of the heap. */
export function typeOfValue(start: number, paths: readonly (readonly Step[])[] = []): string {
  if (bytes[start] !== OPEN_BRACE && bytes[start] !== OPEN_BRACKET) {
    readValue(start, SPARE_SLOT, 0);
    return SCALAR_TYPES[kinds[SPARE_SLOT]!]!;
  }
  const structure = new Structure();
  structure.observe(start);
  for (const path of paths) structure.include(path);
  return structure.sqlType();
}
