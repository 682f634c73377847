/**
 * DuckDB splits a CSV file and types its columns from the first rows. A column of numbers is then
 * read cell by cell, so that a late fraction is not cut and one `n/a` does not make the rest text.
 */
import { type DuckDBConnection, DuckDBTypeId } from '@duckdb/node-api';
import { MAX_RECORD_BYTES } from '../batch/batch.js';
import { copyBytes, heap, readString, writeAscii } from '../batch/heap.js';
import { CHARACTERS } from '../codecs/json/characters.js';
import { isDigit } from '../codecs/json/scan.js';
import { writeNull, writeText } from '../codecs/json/write-value.js';
import type { Feed, Source } from '../components/definition.js';
import { causeOf } from '../sql/duckdb/instances.js';
import type { TextWriter } from '../sql/duckdb/vectors.js';
import { quoteText } from '../sql/quote.js';

const { bytes } = heap;
const { MINUS, DOT, ZERO } = CHARACTERS;

/**
 * No line is skipped as a title or a comment. Only ISO dates are read as dates: whether 01/02/2024
 * is in January is not ours to guess.
 */
const OPTIONS = [
  'header = true',
  'skip = 0',
  "comment = ''",
  `quote = '"'`,
  "dateformat = '%Y-%m-%d'",
  "timestampformat = 'auto'",
  `max_line_size = ${MAX_RECORD_BYTES}`,
  'hive_partitioning = false',
].join(', ');

const SAMPLED_ROWS = 2048;
const NUMBER = /^\s*([-+\u2212]?)(0|[1-9]\d*|(?=[.,]\d))(?:([.,])(\d*))?([eE][-+]?\d+)?\s*$/;
/** A zero in front makes it a code, such as a postcode. */
const CODE = /^0\d/;

interface NumberColumn {
  hasFractions: boolean;
  point: '.' | ',';
}

/** The JSON for a cell, if it is a number. */
function numberIn(cell: string, { hasFractions, point }: NumberColumn): string | undefined {
  const [, sign, whole, mark = point, decimals, exponent = ''] = NUMBER.exec(cell) ?? [];
  if (whole === undefined || mark !== point) return undefined;
  const needsPoint = hasFractions && !exponent && whole.length <= 15;
  const fraction = decimals || needsPoint ? `.${decimals || 0}` : '';
  return `${sign === '' || sign === '+' ? '' : '-'}${whole || 0}${fraction}${exponent}`;
}

/** Whether most of the cells that DuckDB took for text are numbers, and of what kind. */
function numbersAmong(cells: string[]): NumberColumn | undefined {
  // A column that is empty at first may hold anything later.
  if (cells.length === 0) return { point: '.', hasFractions: false };
  if (cells.some((cell) => CODE.test(cell))) return undefined;
  // In 1,234 the comma may separate thousands, so it takes another cell to show that it does not.
  const point = cells.some((cell) => /^\s*\S?\d+,(\d{1,2}|\d{4,})\s*$/.test(cell)) ? ',' : '.';
  const numbers = cells.flatMap((cell) => numberIn(cell, { hasFractions: false, point }) ?? []);
  if (numbers.length < cells.length * 0.6) return undefined;
  return { point, hasFractions: numbers.some((number) => /[.e]/i.test(number)) };
}

function skipDigits(from: number, end: number): number {
  let p = from;
  while (p < end && isDigit(bytes[p]!)) p++;
  return p;
}

function cellWriter(column: NumberColumn): TextWriter {
  return (out, start, end) => {
    // Most cells are already written as JSON would have them.
    const first = bytes[start] === MINUS ? start + 1 : start;
    const point = skipDigits(first, end);
    const hasWhole = bytes[first] === ZERO ? point === first + 1 : point > first;
    const hasFraction = column.point === '.' && bytes[point] === DOT && point + 1 < end;
    const isJson = hasFraction
      ? skipDigits(point + 1, end) === end
      : point === end && !column.hasFractions;
    if (hasWhole && isJson) return copyBytes(out, start, end);

    const cell = readString(start, end);
    const number = numberIn(cell, column);
    if (number !== undefined) return writeAscii(out, number);
    return /^\s*(nan)?\s*$/i.test(cell) ? writeNull(out) : writeText(out, start, end);
  };
}

export interface CsvReading {
  sql: string;
  textWriters: Map<string, TextWriter>;
}

export async function planCsv(connection: DuckDBConnection, path: string): Promise<CsvReading> {
  const file = `${quoteText(path)}, ${OPTIONS}`;
  const sample = await connection.runAndReadAll(
    `FROM read_csv(${file}, ignore_errors = true) LIMIT ${SAMPLED_ROWS}`,
  );
  const cells = sample.getColumns();
  const textWriters = new Map<string, TextWriter>();
  const types = sample.columnTypes().map((type, index) => {
    const hasFractions = type.typeId === DuckDBTypeId.DOUBLE;
    const isNumber = hasFractions || type.typeId === DuckDBTypeId.BIGINT;
    const texts = (cells[index] ?? []).filter((cell) => typeof cell === 'string');
    let column: NumberColumn | undefined = isNumber ? { hasFractions, point: '.' } : undefined;
    if (type.typeId === DuckDBTypeId.VARCHAR) column = numbersAmong(texts);
    if (column) textWriters.set(sample.columnName(index), cellWriter(column));
    return quoteText(column ? 'VARCHAR' : type.toString());
  });
  return {
    sql: `FROM read_csv(${file}, store_rejects = true, types = [${types.join(', ')}])`,
    textWriters,
  };
}

/** Dead-letters the lines that the reading just ended could not split or convert. */
export async function rejectBadLines(
  connection: DuckDBConnection,
  feed: Feed,
  source: Source,
): Promise<void> {
  const result = await connection.stream(
    'SELECT line, first(csv_line), first(error_message) FROM reject_errors GROUP BY line ORDER BY line',
  );
  for await (const chunk of result) {
    for (const [line, text, message] of chunk.getRows()) {
      const content = String(text).replace(/^[\r\n]+|[\r\n]+$/g, '');
      if (content.trim() === '') continue;
      const position = { source: source.source, unit: 'line', number: Number(line) } as const;
      await feed.reject(
        { record: Buffer.from(content), reason: `invalid CSV: ${causeOf(message)}`, position },
        source,
      );
    }
  }
}
