/**
 * Generates the decoder for objects whose members are known. It tries each member's prefix, such
 * as `"id":`, in the usual order and passes over those that do not match, so one kernel serves
 * records with missing keys. It goes round again for keys that came out of order.
 */
import { generateFunction, matchesCode } from '../../batch/generate.js';
import { SPACES_SEEN } from '../../batch/heap.js';
import { CHARACTERS, WORDS } from './characters.js';
import type { Field } from './fields.js';
import { readNumber, readValue } from './read-value.js';
import { fail, finishString, isDigit, skipNumber, skipSpace, skipValue } from './scan.js';
import { Kind, slots } from './slots.js';

const { QUOTE, COMMA, MINUS, DOT, ZERO, OPEN_BRACE, CLOSE_BRACE } = CHARACTERS;
const { LOWER_E, LOWER_F, LOWER_T } = CHARACTERS;

/** From an object's opening brace to just past its closing one. */
export type ObjectKernel = (open: number) => number;

/** What the kernel calls for anything that it does not expect. */
interface GeneralDecoder {
  decode(open: number): number;
  readMember(from: number): number;
  readField(start: number, field: Field): number;
  finishObject(from: number): number;
}

export interface KnownMember {
  /** The bytes between the previous comma or brace and the value. */
  prefix: Buffer;
  isSpaced: boolean;
  field: Field | undefined;
  isExact: boolean;
  /** The first byte of a typical value. */
  firstByte: number;
  sightings: number;
  /** Passes over an object from which nothing is wanted. */
  skipper?: GeneralDecoder;
}

/** Later members call out for their values: V8 does not optimize a very long function. */
const INLINED_MEMBERS = 40;

/** Moves `p` from an opening quote to the first quote, backslash or control character. */
const FIND_SPECIAL = `
  p = (p + 1) | 0;
  for (;;) {
    word = view.getInt32(p, true);
    word = (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word & 0x80808080;
    if (word !== 0) break;
    p = (p + 4) | 0;
  }
  p = (p + ((31 - Math.clz32(word & (0 - word))) >> 3)) | 0;`;

const SKIP_DIGITS = `do { p = (p + 1) | 0; byte = bytes[p]; } while ((byte - ${ZERO}) >>> 0 <= 9);`;

function skipCode({ firstByte }: KnownMember, depth: number): string {
  const general = `p = skipValue(p, ${depth});`;
  if (firstByte === QUOTE) {
    return `if (bytes[p] === ${QUOTE}) { ${FIND_SPECIAL}
      p = bytes[p] === ${QUOTE} ? (p + 1) | 0 : finishString(p);
    } else ${general}`;
  }
  if (isDigit(firstByte) || firstByte === MINUS) {
    // A leading zero, a minus or an exponent is left to the general code.
    return `if ((bytes[p] - ${ZERO + 1}) >>> 0 <= 8) {
      start = p; ${SKIP_DIGITS}
      if (byte === ${DOT} && (bytes[(p + 1) | 0] - ${ZERO}) >>> 0 <= 9) { ${SKIP_DIGITS} }
      if ((byte | 0x20) === ${LOWER_E}) p = skipNumber(start);
    } else ${general}`;
  }
  if (firstByte === LOWER_T || firstByte === LOWER_F) {
    return `byte = (bytes[p] === ${LOWER_F}) | 0;
      word = view.getInt32((p + byte) | 0, true);
      if (word === (${WORDS.TRUE} ^ (${WORDS.TRUE ^ WORDS.ALSE} & (0 - byte)))) p = (p + 4 + byte) | 0;
      else ${general}`;
  }
  return general;
}

function readCode({ firstByte }: KnownMember, slot: number, depth: number): string {
  const general = `p = readValue(p, ${slot}, ${depth});`;
  if (firstByte === QUOTE) {
    return `if (bytes[p] === ${QUOTE}) {
      starts[${slot}] = p; ${FIND_SPECIAL}
      if (bytes[p] === ${QUOTE}) { p = (p + 1) | 0; numbers[${slot}] = 0; }
      else { p = finishString(p); numbers[${slot}] = 1; }
      kinds[${slot}] = ${Kind.TEXT}; ends[${slot}] = p;
    } else ${general}`;
  }
  if (isDigit(firstByte) || firstByte === MINUS) {
    return `if ((bytes[p] - ${MINUS}) >>> 0 <= ${ZERO + 9 - MINUS}) {
      starts[${slot}] = p; p = readNumber(p, ${slot}) | 0; ends[${slot}] = p;
    } else ${general}`;
  }
  return general;
}

function valueCode(member: KnownMember, index: number, depth: number): string {
  const { field } = member;
  const skip = `p = skipValue(p, ${depth});`;
  if (member.skipper) {
    return `if (bytes[p] === ${OPEN_BRACE}) p = skipper${index}.decode(p); else ${skip}`;
  }
  const isInlined = index < INLINED_MEMBERS;
  if (!field) return isInlined ? skipCode(member, depth) : skip;
  const isSimple = isInlined && !field.inner;
  const read = isSimple
    ? readCode(member, field.slot, depth)
    : `p = general.readField(p, field${index});`;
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
    let p = (open + 1) | 0, start = 0, byte = 0, word = 0;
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
  const bindings: Record<string, unknown> = { ...slots, general, fail, readNumber, readValue };
  Object.assign(bindings, { finishString, skipNumber, skipSpace, skipValue });
  for (const [index, { field, skipper }] of members.entries()) {
    bindings[`field${index}`] = field;
    bindings[`skipper${index}`] = skipper;
  }
  return generateFunction<ObjectKernel>('object-decoder', source, bindings);
}
