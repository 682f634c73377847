/**
 * Code that passes over or reads one value at `p`, quickly for the sort of value that a member has
 * usually had. Any other value, or white space before it, goes to the general code.
 */
import { CHARACTERS, WORDS } from './characters.js';
import { isDigit } from './scan.js';
import { Kind } from './slots.js';

const { QUOTE, COMMA, MINUS, DOT, ZERO, LOWER_E, LOWER_F, LOWER_T } = CHARACTERS;

/** What a member's values have been like. */
export interface Habits {
  firstByte: number;
  /** The fewest and the most bytes that one has had. */
  minSize: number;
  maxSize: number;
  /** Whether they mostly keep one length, which the processor can then guess ahead of the scan. */
  isSteady: boolean;
  hasNegatives: boolean;
  /** Whether they are numbers with at most three digits on each side of the point. */
  isShort: boolean;
}

/** Each sets the top bit of the first byte of `word` that it looks for, and maybe of later ones. */
const SPECIALS =
  '(((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word';
const NON_DIGITS = '((word ^ 0x30303030) + 0x76767676) | word';

const NUMBER_ENDS = '~(word + 0x53535353) | (word << 1)';

const FIRST_FOUND = '((31 - Math.clz32(found & (0 - found))) >> 3)';

/** Moves `p` to the first byte that `test` finds. A branch costs nothing when it is foreseen. */
function scanCode(test: string, { isSteady }: Habits): string {
  const advance = isSteady
    ? `if ((found & 0x8080) !== 0) { if ((found & 0x80) === 0) p = (p + 1) | 0; }
      else if ((found & 0x800000) !== 0) p = (p + 2) | 0;
      else p = (p + 3) | 0;`
    : `p = (p + ${FIRST_FOUND}) | 0;`;
  return `for (;;) {
      word = view.getInt32(p, true);
      found = (${test}) & 0x80808080;
      if (found !== 0) break;
      p = (p + 4) | 0;
    }
    ${advance}`;
}

const MOST_WORDS_INSIDE = 10;
const MOST_WORDS_AT_ONCE = 6;

/** The top bits of the bytes that `test` finds, as the `index`th four bits from the top. */
function gatheredCode(test: string, index: number): string {
  return `(Math.imul(((${test}) & 0x80808080) >>> 7, 0x80402010) & 0xf0000000) >>> ${4 * index}`;
}

function loadCode(from: string, index: number): string {
  return `word = view.getInt32((${from} + ${4 * index}) | 0, true);`;
}

/**
 * Looks at all the words in which a text of the usual size may end, and finds its end without a
 * branch: for texts of varying size, a loop's last turn is guessed wrong about half of the time.
 */
function boundedScanCode({ minSize, maxSize }: Habits): string | undefined {
  const [inside, count] = [(minSize - 2) >> 2, ((maxSize - 2) >> 2) + 1];
  if (inside < 0 || inside > MOST_WORDS_INSIDE || count - inside > MOST_WORDS_AT_ONCE)
    return undefined;
  const lines = ['found = 0; count = 0;'];
  for (let index = 0; index < count; index++) {
    const use =
      index < inside
        ? `found |= ${SPECIALS};`
        : `count |= ${gatheredCode(SPECIALS, index - inside)};`;
    lines.push(loadCode('p', index), use);
  }
  return `${lines.join('\n')}
    if ((found & 0x80808080) === 0 && count !== 0) p = (p + ${4 * inside} + Math.clz32(count)) | 0;
    else p = findSpecial(p) | 0;`;
}

/**
 * Sign, whole part and fraction are found one after the other, and the next member would have to
 * wait for all three. Its start is therefore also found in one step, and taken if the two agree.
 */
function withQuickEnd(code: string, { isSteady, isShort, maxSize }: Habits): string {
  if (isSteady || !isShort || maxSize < 4) return code;
  return `${loadCode('start', 0)} end = ${gatheredCode(NUMBER_ENDS, 0)};
    ${loadCode('start', 1)} end = (start + Math.clz32(end | ${gatheredCode(NUMBER_ENDS, 1)})) | 0;
    ${code}
    if (p !== end) end = p;
    p = end;`;
}

/** Leaves in `found` whether `test` finds any of the `size` bytes at `p`, for a size of 4 or more. */
function fixedScanCode(test: string, size: number): string {
  const lines = ['found = 0;'];
  for (let offset = 0; offset < size; offset += 4) {
    lines.push(
      `word = view.getInt32((p + ${Math.min(offset, size - 4)}) | 0, true); found |= ${test};`,
    );
  }
  return `${lines.join('\n')} found &= 0x80808080;`;
}

function fixedSizeOf({ minSize, maxSize }: Habits, least: number): number | undefined {
  return minSize === maxSize && minSize >= least && minSize <= 4 * MOST_WORDS_INSIDE
    ? minSize
    : undefined;
}

function textScanCode(habits: Habits): string {
  const size = fixedSizeOf(habits, 6);
  if (size === undefined)
    return (!habits.isSteady && boundedScanCode(habits)) || scanCode(SPECIALS, habits);
  return `${fixedScanCode(SPECIALS, size - 2)}
    if (found === 0 && bytes[(p + ${size - 2}) | 0] === ${QUOTE}) p = (p + ${size - 2}) | 0;
    else p = findSpecial(p) | 0;`;
}

function textCode(habits: Habits, plain: string, escaped: string): string {
  return `p = (p + 1) | 0; ${textScanCode(habits)}
    if (bytes[p] === ${QUOTE}) { p = (p + 1) | 0; ${plain} }
    else { p = finishString(p) | 0; ${escaped} }`;
}

/** Leaves `first` at the first digit of the number at `start`. */
function skipSignCode({ hasNegatives }: Habits): string {
  return hasNegatives
    ? `first = (start + ((bytes[start] === ${MINUS}) | 0)) | 0;`
    : 'first = start;';
}

const HAS_DIGITS = `(bytes[first] === ${ZERO} ? p === first + 1 : p !== first)`;

function skipNumberCode(habits: Habits, other: string): string {
  const size = fixedSizeOf(habits, 5);
  const fixedInteger =
    size &&
    `${fixedScanCode(NON_DIGITS, size)}
    if (found === 0 && bytes[p] !== ${ZERO} && bytes[(p + ${size}) | 0] === ${COMMA}) { p = (p + ${size}) | 0; break number; }`;
  return `number: {
      ${fixedInteger ?? ''}
      ${skipSignCode(habits)} p = first; ${scanCode(NON_DIGITS, habits)}
      if (${HAS_DIGITS}) {
        if (bytes[p] === ${DOT}) { first = p = (p + 1) | 0; ${scanCode(NON_DIGITS, habits)} }
        if (p !== first && (bytes[p] | 0x20) !== ${LOWER_E}) break number;
      }
      ${other}
    }`;
}

/** Reads up to three digits at `p` into `target`, their number into `count`, and moves past them. */
function shortDigitsCode(target: string): string {
  return `word = view.getInt32(p, true);
    found = (${NON_DIGITS}) & 0x80808080;
    if (found === 0 || (found & 0x80) !== 0) break short;
    count = ${FIRST_FOUND};
    p = (p + count) | 0;
    word = (word << (32 - (count << 3))) & 0x0f0f0f0f;
    word = (Math.imul(word, 10) + (word >> 8)) & 0x00ff00ff;
    ${target} = (Math.imul(word & 0xff, 100) + (word >> 16)) | 0;`;
}

function readShortNumberCode(habits: Habits, slot: number, other: string): string {
  return `number: {
      short: {
        ${skipSignCode(habits)} p = first; ${shortDigitsCode('whole')}
        if (bytes[first] === ${ZERO} && count > 1) break short;
        const sign = (1 - ((first - start) << 1)) | 0;
        if (bytes[p] === ${DOT}) {
          p = (p + 1) | 0; ${shortDigitsCode('word')}
          numbers[${slot}] = (sign * (whole * powersOfTen[count] + word)) / powersOfTen[count];
          kinds[${slot}] = ${Kind.FRACTION};
        } else {
          numbers[${slot}] = Math.imul(sign, whole);
          kinds[${slot}] = ${Kind.INTEGER};
        }
        if ((bytes[p] | 0x20) !== ${LOWER_E}) break number;
      }
      ${other}
    }`;
}

const isNumber = ({ firstByte }: Habits): boolean => isDigit(firstByte) || firstByte === MINUS;

/** The variables that this code uses, beside `p`. */
export const VARIABLES =
  'let start = 0, first = 0, word = 0, found = 0, count = 0, whole = 0, end = 0;';

export function skipCode(habits: Habits, depth: number): string {
  const { firstByte } = habits;
  const other = (from: string): string => `p = skipValue(skipSpace(${from}), ${depth}) | 0;`;
  if (firstByte === QUOTE) {
    return `if (bytes[p] === ${QUOTE}) { ${textCode(habits, '', '')} } else ${other('p')}`;
  }
  if (isNumber(habits))
    return `start = p; ${withQuickEnd(skipNumberCode(habits, other('start')), habits)}`;
  if (firstByte !== LOWER_T && firstByte !== LOWER_F) return other('p');
  // One comparison serves both words, so that neither is a branch to be guessed.
  return `count = (bytes[p] === ${LOWER_F}) | 0;
    word = ${WORDS.TRUE} ^ (${WORDS.TRUE ^ WORDS.ALSE} & (0 - count));
    if (view.getInt32((p + count) | 0, true) === word) p = (p + 4 + count) | 0;
    else ${other('p')}`;
}

export function readCode(
  habits: Habits,
  slot: number,
  needsNumber: boolean,
  depth: number,
): string {
  const other = `{ start = skipSpace(start) | 0; p = readValue(start, ${slot}, ${depth}) | 0; }`;
  let read = other;
  if (habits.firstByte === QUOTE) {
    const text = textCode(habits, `numbers[${slot}] = 0;`, `numbers[${slot}] = 1;`);
    read = `if (bytes[p] === ${QUOTE}) { ${text} kinds[${slot}] = ${Kind.TEXT}; } else ${other}`;
  } else if (isNumber(habits) && !needsNumber) {
    read = `kinds[${slot}] = ${Kind.FRACTION}; ${skipNumberCode(habits, other)}`;
  } else if (isNumber(habits) && habits.isShort) {
    read = withQuickEnd(readShortNumberCode(habits, slot, other), habits);
  }
  return `start = p; ${read} starts[${slot}] = start; ends[${slot}] = p;`;
}
