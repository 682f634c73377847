/**
 * Generates the decoder for objects whose members are known. It tries each member's prefix, such
 * as `"id":`, in the usual order and passes over those that do not match, so one kernel serves
 * records with missing keys. It goes round again for keys that came out of order.
 */
import { generateFunction, matchesCode } from '../../batch/generate.js';
import { SPACES_SEEN } from '../../batch/heap.js';
import { CHARACTERS } from './characters.js';
import { POWERS_OF_TEN } from './doubles.js';
import type { Field } from './fields.js';
import { readValue } from './read-value.js';
import { fail, findSpecial, finishString, skipSpace, skipValue } from './scan.js';
import { Kind, slots } from './slots.js';
import { type Habits, readCode, skipCode, VARIABLES } from './value-code.js';

const { COMMA, OPEN_BRACE, CLOSE_BRACE } = CHARACTERS;

/** From an object's opening brace to just past its closing one. */
export type ObjectKernel = (open: number) => number;

/** What the kernel calls for anything that it does not expect. */
interface GeneralDecoder {
  decode(open: number): number;
  readMember(from: number): number;
  readField(start: number, field: Field): number;
  finishObject(from: number): number;
}

export interface KnownMember extends Habits {
  /** The bytes between the previous comma or brace and the value. */
  prefix: Buffer;
  isSpaced: boolean;
  field: Field | undefined;
  isExact: boolean;
  sightings: number;
  lastSize: number;
  sizeChanges: number;
  /** Passes over an object from which nothing is wanted. */
  skipper?: GeneralDecoder;
}

/** Later members call out for their values: V8 does not optimize a very long function. */
const INLINED_MEMBERS = 32;

function valueCode(member: KnownMember, index: number, depth: number): string {
  const { field } = member;
  const skip = `p = skipValue(skipSpace(p), ${depth});`;
  if (member.skipper) {
    return `if (bytes[p] === ${OPEN_BRACE}) p = skipper${index}.decode(p); else ${skip}`;
  }
  const isInlined = index < INLINED_MEMBERS;
  if (!field) return isInlined ? skipCode(member, depth) : skip;
  const isSimple = isInlined && !field.inner;
  const read = isSimple
    ? readCode(member, field.slot, field.needsNumber === true, depth)
    : `p = general.readField(skipSpace(p), field${index});`;
  if (member.isExact) return read;
  return `if (kinds[${field.slot}] === ${Kind.ABSENT}) { ${read} } else ${skip}`;
}

function memberCode(member: KnownMember, index: number, depth: number): string {
  return `if (${matchesCode(member.prefix, 'p', 'next')}) {
    p = (p + ${member.prefix.length}) | 0;
    ${member.isSpaced ? `registers[${SPACES_SEEN}]++; ` : ''}${valueCode(member, index, depth)}
    if (bytes[p] !== ${COMMA}) break members;
    p = (p + 1) | 0;
    next = view.getInt32(p, true);
  }`;
}

/** With `isFull`, the kernel leaves the rest of an object to the general code at its first miss. */
export function generateObjectKernel(
  general: GeneralDecoder,
  members: readonly KnownMember[],
  slotsToClear: readonly number[],
  depth: number,
  isFull: boolean,
): ObjectKernel {
  const source = `function decodeObject(open) {
    let p = (open + 1) | 0;
    ${VARIABLES}
    ${slotsToClear.map((slot) => `kinds[${slot}] = ${Kind.ABSENT};`).join(' ')}
    for (;;) {
      members: {
        let next = view.getInt32(p, true), from = 0;
        do {
          from = p;
          ${members.map((member, index) => memberCode(member, index, depth)).join('\n')}
        } while (p !== from);
        if (p === open + 1 && bytes[skipSpace(p)] === ${CLOSE_BRACE}) break members;
        ${isFull ? 'return general.finishObject(p);' : 'p = general.readMember(p) | 0;'}
      }
      if (bytes[p] === ${CLOSE_BRACE}) return (p + 1) | 0;
      p = skipSpace(p) | 0;
      if (bytes[p] === ${CLOSE_BRACE}) return (p + 1) | 0;
      if (bytes[p] !== ${COMMA}) fail(p, "expected ',' or '}'");
      p = (p + 1) | 0;
    }
  }`;
  const bindings: Record<string, unknown> = { ...slots, general, fail, readValue };
  Object.assign(bindings, {
    findSpecial,
    finishString,
    skipSpace,
    skipValue,
    powersOfTen: POWERS_OF_TEN,
  });
  for (const [index, { field, skipper }] of members.entries()) {
    bindings[`field${index}`] = field;
    bindings[`skipper${index}`] = skipper;
  }
  return generateFunction<ObjectKernel>('object-decoder', source, bindings);
}
