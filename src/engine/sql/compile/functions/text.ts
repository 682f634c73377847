import { matchesCode } from '../../../batch/generate.js';
import type { Value } from '../emitter.js';
import { type FunctionRow, INTEGER, LIST, row, TEXT } from './row.js';

type Code = FunctionRow['code'];

function affix(position: (text: Value, size: string) => string): Code {
  return (_site, text, part) => {
    const size = `(${part.end} - ${part.code})`;
    const start = position(text, size);
    const literal = typeof part.constant === 'string' && Buffer.from(part.constant);
    const matches =
      literal && literal.length <= 64
        ? matchesCode(literal, start)
        : `bytesEqual(${start}, ${start} + ${size}, ${part})`;
    return `${text.end} - ${text.code} >= ${size} && ${matches}`;
  };
}

const like: Code = ({ name, emitter }, text, pattern) => {
  const not = name.startsWith('!') ? '!' : '';
  if (!name.endsWith('*')) return `${not}matchesLike(${text}, ${pattern}, false)`;
  emitter.deferIf(`!isAscii(${text}) || !isAscii(${pattern})`);
  return `${not}matchesLike(${text}, ${pattern}, true)`;
};

function trim(atStart: boolean, atEnd: boolean): Code {
  return (_site, text, characters?: Value) =>
    characters
      ? `trimCharacters(${text}, ${characters}, ${atStart}, ${atEnd})`
      : `trimSpaces(${text}, ${atStart}, ${atEnd})`;
}

const trimRows = (names: string, code: Code): FunctionRow[] => [
  row(names, [TEXT], code),
  row(names, [TEXT, TEXT], code),
];

export const TEXT_FUNCTIONS: readonly FunctionRow[] = [
  row('||', [TEXT, TEXT], 'joinTexts'),
  row('length len char_length character_length', [TEXT], 'countCharacters'),
  row('strlen', [TEXT], (_site, text) => `${text.end} - ${text.code}`),
  row('lower lcase', [TEXT], (_site, text) => `changeCase(${text}, false)`),
  row('upper ucase', [TEXT], (_site, text) => `changeCase(${text}, true)`),
  row(
    'prefix starts_with ^@',
    [TEXT, TEXT],
    affix((text) => text.code),
  ),
  row(
    'suffix ends_with',
    [TEXT, TEXT],
    affix((text, size) => `(${text.end} - ${size})`),
  ),
  row('contains', [TEXT, TEXT], (_site, text, part) => `findText(${text}, ${part}) >= 0`),
  row('strpos instr position', [TEXT, TEXT], 'positionOf'),
  row('~~ !~~ ~~* !~~*', [TEXT, TEXT], like),
  row(
    'substring substr',
    [TEXT, INTEGER],
    (_site, text, from) => `substring(${text}, ${from}, 2e9)`,
  ),
  row('substring substr', [TEXT, INTEGER, INTEGER], 'substring'),
  row('left', [TEXT, INTEGER], (_site, text, count) => `substring(${text}, 1, ${count})`),
  row('right', [TEXT, INTEGER], 'lastCharacters'),
  ...trimRows('trim', trim(true, true)),
  ...trimRows('ltrim', trim(true, false)),
  ...trimRows('rtrim', trim(false, true)),
  row('replace', [TEXT, TEXT, TEXT], 'replaceAll'),
  row('lpad', [TEXT, INTEGER, TEXT], (_site, ...values) => `pad(${values.join(', ')}, true)`),
  row('rpad', [TEXT, INTEGER, TEXT], (_site, ...values) => `pad(${values.join(', ')}, false)`),
  row('length len array_length', [LIST], 'countItems'),
  row('list_contains array_contains list_has array_has contains', [LIST, TEXT], 'listHasText'),
];
