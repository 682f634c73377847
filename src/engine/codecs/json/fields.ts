/** The fields that a stage wants from each record, arranged as a tree of object levels. */
import { ConfigurationError } from '../../../base/errors.js';
import { heap } from '../../batch/heap.js';
import { FIRST_FIELD_SLOT, MAX_SLOTS } from './slots.js';

const { bytes } = heap;

/** A key of an object, or an index from 0 into an array. */
export type Step = string | number;

export interface Field {
  path: readonly Step[];
  slot: number;
  /** Whether a key that differs only in the case of ASCII letters stands in for it. */
  ignoresCase: boolean;
  /** Without this, a number's slot may hold only its span, under any kind of number. */
  needsNumber?: boolean;
  /** The fields wanted from inside this one. */
  inner?: Level;
}

/** Only ASCII letters fold, as in DuckDB's names. */
export function foldCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}

function foldedHash(source: Uint8Array, start: number, end: number): number {
  let hash = 0;
  for (let p = start; p < end; p++) hash = (Math.imul(hash, 31) + (source[p]! | 0x20)) | 0;
  return hash & 0x3fffffff;
}

/** The wanted keys of one object, or the wanted items of one array. */
export class Level {
  readonly fields = new Map<Step, Field>();
  /** The slots of all fields at and below this level. */
  readonly slots: number[] = [];
  private readonly keysByHash = new Map<number, { key: Buffer; field: Field }[]>();
  /** Whether the key that `find` last matched was spelled exactly as its field is. */
  wasExact = false;

  add(step: Step, field: Field): void {
    this.fields.set(step, field);
    if (typeof step === 'number') return;
    const key = Buffer.from(step);
    const hash = foldedHash(key, 0, key.length);
    const twins = this.keysByHash.get(hash) ?? [];
    // Where a stage names two spellings, each means only itself.
    for (const twin of twins) {
      if (foldCase(twin.key.toString()) !== foldCase(step)) continue;
      twin.field.ignoresCase = false;
      field.ignoresCase = false;
    }
    this.keysByHash.set(hash, [...twins, { key, field }]);
  }

  /** The field that the unescaped key at this span of the heap names. */
  find(start: number, end: number): Field | undefined {
    if (this.keysByHash.size === 0) return undefined;
    const candidates = this.keysByHash.get(foldedHash(bytes, start, end));
    if (!candidates) return undefined;
    for (const { key, field } of candidates) {
      const differences = caseDifferences(key, start, end);
      this.wasExact = differences === 0;
      if (this.wasExact || (differences > 0 && field.ignoresCase)) return field;
    }
    return undefined;
  }
}

/** How many letters differ in case only, or -1 if anything else differs. */
function caseDifferences(key: Uint8Array, start: number, end: number): number {
  if (key.length !== end - start) return -1;
  let differences = 0;
  for (let index = 0; index < key.length; index++) {
    const byte = bytes[start + index]!;
    if (byte === key[index]) continue;
    const isLetter = ((byte | 0x20) - 0x61) >>> 0 < 26;
    if (!isLetter || (byte ^ 0x20) !== key[index]) return -1;
    differences++;
  }
  return differences;
}

export class FieldTree {
  readonly root = new Level();
  slotCount = FIRST_FIELD_SLOT;

  /** The field at `path`, which is added if it is new. */
  field(path: readonly Step[]): Field {
    const parent = path.length > 1 ? this.field(path.slice(0, -1)) : undefined;
    const level = parent ? (parent.inner ??= new Level()) : this.root;
    const step = path.at(-1)!;
    const known = level.fields.get(step);
    if (known) return known;

    const field: Field = { path, slot: this.takeSlot(), ignoresCase: true };
    level.add(step, field);
    this.root.slots.push(field.slot);
    for (let length = 1; length < path.length; length++) {
      this.field(path.slice(0, length)).inner!.slots.push(field.slot);
    }
    return field;
  }

  takeSlot(): number {
    if (this.slotCount < MAX_SLOTS) return this.slotCount++;
    throw new ConfigurationError(`A query may name at most ${MAX_SLOTS - FIRST_FIELD_SLOT} fields`);
  }
}
