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
  clearSlots(): void;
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

/** V8 does not optimize a very long function, so the members past this many get their own. */
const MEMBERS_PER_FUNCTION = 24;

const RUNTIME = {
  ...slots,
  fail,
  findSpecial,
  finishString,
  readValue,
  skipSpace,
  skipValue,
  powersOfTen: POWERS_OF_TEN,
};

function valueCode(member: KnownMember, index: number, depth: number): string {
  const { field } = member;
  const skip = `p = skipValue(skipSpace(p), ${depth}) | 0;`;
  if (member.skipper) {
    return `if (bytes[p] === ${OPEN_BRACE}) p = skipper${index}.decode(p) | 0; else ${skip}`;
  }
  if (!field) return skipCode(member, depth);
  const read = field.inner
    ? `p = general.readField(skipSpace(p), field${index}) | 0;`
    : readCode(member, field.slot, field.needsNumber === true, depth);
  if (member.isExact) return read;
  return `if (kinds[${field.slot}] === ${Kind.ABSENT}) { ${read} } else ${skip}`;
}

/** Tries each member at `p`. `whenLast` runs after a value that no comma follows. */
function membersCode(members: readonly KnownMember[], depth: number, whenLast: string): string {
  const attempts = members.map(
    (member, index) => `if (${matchesCode(member.prefix, 'p', 'next')}) {
      p = (p + ${member.prefix.length}) | 0;
      ${member.isSpaced ? `registers[${SPACES_SEEN}]++; ` : ''}${valueCode(member, index, depth)}
      if (bytes[p] !== ${COMMA}) ${whenLast}
      p = (p + 1) | 0;
      next = view.getInt32(p, true);
    }`,
  );
  return `let next = view.getInt32(p, true);\n${attempts.join('\n')}`;
}

function bindingsOf(
  general: GeneralDecoder,
  members: readonly KnownMember[],
): Record<string, unknown> {
  const bindings: Record<string, unknown> = { ...RUNTIME, general };
  for (const [index, { field, skipper }] of members.entries()) {
    bindings[`field${index}`] = field;
    bindings[`skipper${index}`] = skipper;
  }
  return bindings;
}

/** It returns where it got to, as a negative number if that is the end of the last member. */
function generateContinuation(
  general: GeneralDecoder,
  members: readonly KnownMember[],
  depth: number,
): ObjectKernel {
  const source = `function decodeMembers(from) {
    let p = from | 0;
    ${VARIABLES}
    ${membersCode(members, depth, 'return -p;')}
    return p;
  }`;
  return generateFunction<ObjectKernel>('object-decoder', source, bindingsOf(general, members));
}

/** With `isFull`, the kernel leaves the rest of an object to the general code at its first miss. */
export function generateObjectKernel(
  general: GeneralDecoder,
  members: readonly KnownMember[],
  slotsToClear: readonly number[],
  depth: number,
  isFull: boolean,
): ObjectKernel {
  const leading = members.slice(0, MEMBERS_PER_FUNCTION);
  const bindings = bindingsOf(general, leading);
  const continuations: string[] = [];
  for (let first = leading.length; first < members.length; first += MEMBERS_PER_FUNCTION) {
    bindings[`from${first}`] = generateContinuation(
      general,
      members.slice(first, first + MEMBERS_PER_FUNCTION),
      depth,
    );
    continuations.push(`p = from${first}(p) | 0; if (p < 0) { p = -p | 0; break members; }`);
  }
  const clearSlots =
    slotsToClear.length > MEMBERS_PER_FUNCTION
      ? 'general.clearSlots();'
      : slotsToClear.map((slot) => `kinds[${slot}] = ${Kind.ABSENT};`).join(' ');
  const source = `function decodeObject(open) {
    let p = (open + 1) | 0;
    ${VARIABLES}
    ${clearSlots}
    for (;;) {
      members: {
        let from = 0;
        do {
          from = p;
          ${membersCode(leading, depth, 'break members;')}
          ${continuations.join('\n')}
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
  return generateFunction<ObjectKernel>('object-decoder', source, bindings);
}
