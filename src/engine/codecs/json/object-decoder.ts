/**
 * Decodes the objects at one level of a record, checking all of each and filling the slots of
 * the wanted fields. It starts out general, notes which keys keep coming, and then generates a
 * kernel that expects them. The kernel hands every member it does not expect back to this code.
 */
import { heap, resetScratch, SPACES_SEEN, TEXT_END } from '../../batch/heap.js';
import { CHARACTERS } from './characters.js';
import { type Field, Level } from './fields.js';
import { generateObjectKernel, type KnownMember, type ObjectKernel } from './object-kernel.js';
import { readValue, unescapeText } from './read-value.js';
import { fail, findSpecial, skipColon, skipKey, skipSpace, skipValue } from './scan.js';
import { Kind, slots } from './slots.js';

const { bytes, buffer, registers } = heap;
const { kinds, starts, ends, numbers } = slots;
const { COMMA, OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET } = CHARACTERS;

// These bound the code and memory that records with ever-changing keys can claim.
const MAX_KERNEL_MEMBERS = 768;
const MAX_NOTED_MEMBERS = 1024;
const MAX_PREFIX_BYTES = 96;
const MAX_UNWANTED_LEVELS = 32;
const MAX_GENERATIONS = 8;
/** Of every 4096 members that the kernel misses, this many are looked at closely. */
const SAMPLED_MISSES = 512;

/** Shared by all levels of one record decoder. */
export interface Budget {
  unwantedLevels: number;
}

export class ObjectDecoder {
  private kernel: ObjectKernel | undefined;
  /** Members seen so far, in the order in which records tend to have them. */
  private readonly members: KnownMember[] = [];
  private readonly membersByPrefix = new Map<string, KnownMember>();
  private readonly innerDecoders = new Map<Field, ObjectDecoder>();
  private misses = 0;
  private generateAtMisses = 400;
  private generation = 0;
  private kernelSize = 0;

  /** `depth` counts this object and those around it. */
  constructor(
    private readonly level: Level,
    private readonly depth = 1,
    private readonly budget: Budget = { unwantedLevels: MAX_UNWANTED_LEVELS },
  ) {}

  /** From the opening brace to just past the closing one. */
  decode(open: number): number {
    if (this.kernel) return this.kernel(open);
    this.clearSlots();
    const first = skipSpace(open + 1);
    return bytes[first] === CLOSE_BRACE ? first + 1 : this.finishObject(open + 1);
  }

  /** Reads the members from `from` on without the kernel. */
  finishObject(from: number): number {
    for (let p = from; ; p++) {
      p = skipSpace(this.readMember(p));
      if (bytes[p] === CLOSE_BRACE) return p + 1;
      if (bytes[p] !== COMMA) fail(p, "expected ',' or '}'");
    }
  }

  /** Reads the member that follows a brace or comma, and returns the end of its value. */
  readMember(from: number): number {
    const key = skipSpace(from);
    const keyEnd = skipKey(key);
    const value = skipColon(keyEnd);
    const field = findField(this.level, key, keyEnd);
    const isExact = this.level.wasExact;
    const isWanted = field && (isExact || kinds[field.slot] === Kind.ABSENT);
    const end = isWanted ? this.readField(value, field) : skipValue(value, this.depth);
    if (this.generation < MAX_GENERATIONS && (this.misses++ & 4095) < SAMPLED_MISSES) {
      this.note(from, value, end, { field, isExact, isSpaced: value - from > keyEnd - key + 1 });
    }
    return end;
  }

  readField(start: number, field: Field): number {
    if (!field.inner) return readValue(start, field.slot, this.depth);
    const inner = this.innerDecoder(field);
    const first = bytes[start];
    if (first !== OPEN_BRACE && first !== OPEN_BRACKET) {
      inner.clearSlots();
      return readValue(start, field.slot, this.depth);
    }
    const spacesBefore = registers[SPACES_SEEN];
    const end = first === OPEN_BRACE ? inner.decode(start) : inner.decodeArray(start);
    kinds[field.slot] = first === OPEN_BRACE ? Kind.OBJECT : Kind.ARRAY;
    numbers[field.slot] = registers[SPACES_SEEN] === spacesBefore ? 0 : 1;
    starts[field.slot] = start;
    ends[field.slot] = end;
    return end;
  }

  innerDecoder(field: Field): ObjectDecoder {
    let inner = this.innerDecoders.get(field);
    if (!inner) {
      inner = new ObjectDecoder(field.inner!, this.depth + 1, this.budget);
      this.innerDecoders.set(field, inner);
    }
    return inner;
  }

  decodeArray(open: number): number {
    this.clearSlots();
    let p = skipSpace(open + 1);
    if (bytes[p] === CLOSE_BRACKET) return p + 1;
    for (let index = 0; ; index++) {
      const field = this.level.fields.get(index);
      p = skipSpace(field ? this.readField(p, field) : skipValue(p, this.depth));
      if (bytes[p] === CLOSE_BRACKET) return p + 1;
      if (bytes[p] !== COMMA) fail(p, "expected ',' or ']'");
      p = skipSpace(p + 1);
    }
  }

  clearSlots(): void {
    for (const slot of this.level.slots) kinds[slot] = Kind.ABSENT;
  }

  private note(from: number, value: number, end: number, facts: MemberFacts): void {
    if (value - from <= MAX_PREFIX_BYTES) {
      const text = buffer.toString('latin1', from, value);
      const member = this.membersByPrefix.get(text) ?? this.addMember(text, value, facts);
      if (member) noteValue(member, value, end);
    }
    if (this.misses >= this.generateAtMisses) this.generate();
  }

  private addMember(text: string, value: number, facts: MemberFacts): KnownMember | undefined {
    if (this.members.length >= MAX_NOTED_MEMBERS) return undefined;
    const prefix = Buffer.from(text, 'latin1');
    const counts = { sightings: 0, lastSize: 0, sizeChanges: 0 };
    const habits = {
      firstByte: bytes[value]!,
      minSize: Infinity,
      maxSize: 0,
      isSteady: true,
      hasNegatives: false,
      isShort: true,
    };
    const member: KnownMember = { ...facts, ...counts, ...habits, prefix };
    this.membersByPrefix.set(text, member);
    this.members.splice(this.placeOfMemberAfter(value - prefix.length), 0, member);
    return member;
  }

  /** Puts a new member right after the known one that lies closest before it in this record. */
  private placeOfMemberAfter(position: number): number {
    if (bytes[position - 1] === OPEN_BRACE) return 0;
    const before = buffer.subarray(Math.max(position - 256, 0), position);
    let place = this.members.length;
    let closest = -1;
    for (const [index, { prefix }] of this.members.entries()) {
      const found = before.lastIndexOf(prefix);
      if (found <= closest) continue;
      closest = found;
      place = index + 1;
    }
    return place;
  }

  private generate(): void {
    this.generateAtMisses = this.misses * 8;
    const frequent = this.members.filter((member) => member.sightings > 1);
    const chosen = frequent.slice(0, MAX_KERNEL_MEMBERS);
    if (chosen.length === this.kernelSize) return;
    for (const member of chosen) {
      const isUnwantedObject = !member.field && member.firstByte === OPEN_BRACE;
      if (!isUnwantedObject || member.skipper || this.budget.unwantedLevels === 0) continue;
      this.budget.unwantedLevels--;
      member.skipper = new ObjectDecoder(new Level(), this.depth + 1, this.budget);
    }
    this.generation++;
    this.kernelSize = chosen.length;
    const isFull = chosen.length === MAX_KERNEL_MEMBERS;
    this.kernel = generateObjectKernel(this, chosen, this.level.slots, this.depth, isFull);
  }
}

function noteValue(member: KnownMember, start: number, end: number): void {
  member.sightings++;
  // A null says little about the values to come.
  if (bytes[start] === CHARACTERS.LOWER_N) return;
  member.firstByte = bytes[start]!;
  if (end - start !== member.lastSize) member.sizeChanges++;
  member.lastSize = end - start;
  member.minSize = Math.min(member.minSize, end - start);
  member.maxSize = Math.max(member.maxSize, end - start);
  member.hasNegatives ||= member.firstByte === CHARACTERS.MINUS;
  member.isSteady = member.sizeChanges <= 1 + member.sightings / 8;
  member.isShort &&=
    end - start <= 8 && /^-?\d{1,3}(\.\d{1,3})?$/.test(buffer.toString('latin1', start, end));
}

type MemberFacts = Pick<KnownMember, 'field' | 'isExact' | 'isSpaced'>;

/** The field that the checked key at this span, quotes included, names. */
export function findField(level: Level, key: number, keyEnd: number): Field | undefined {
  if (level.fields.size === 0) return undefined;
  if (findSpecial(key + 1) === keyEnd - 1) return level.find(key + 1, keyEnd - 1);
  resetScratch();
  const start = unescapeText(key + 1, keyEnd - 1);
  return level.find(start, registers[TEXT_END]!);
}
