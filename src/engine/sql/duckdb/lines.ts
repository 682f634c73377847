/** The lines through which DuckDB reads records: a number and the values that a query needs. */
import { rmSync, writeFileSync } from 'node:fs';
import type { DuckDBResult } from '@duckdb/node-api';
import { copyBytes, heap, Literal, writeAscii } from '../../batch/heap.js';
import { newScratchPath } from '../../batch/scratch.js';
import { CHARACTERS } from '../../codecs/json/characters.js';
import { isDigit } from '../../codecs/json/scan.js';
import { writeInteger } from '../../codecs/json/write-number.js';
import { type FlowColumn, flowSql, ROW_KEY } from './flow.js';
import type { Session } from './session.js';

const { bytes } = heap;
const { NEWLINE, QUOTE, COMMA, COLON, MINUS, CLOSE_BRACE } = CHARACTERS;
const LINE_START = `{"${ROW_KEY}":`;
const lineStart = new Literal(LINE_START);

export function beginLine(out: number, number: number): number {
  return writeInteger(lineStart.write(out), number);
}

/** Adds the JSON value at a span. `isDecimal` makes a number a string, which keeps its digits. */
export function addValue(
  from: number,
  key: number,
  start: number,
  end: number,
  isDecimal: boolean,
): number {
  bytes[from] = COMMA;
  bytes[from + 1] = QUOTE;
  let out = writeInteger(from + 2, key);
  bytes[out++] = QUOTE;
  bytes[out++] = COLON;
  if (!isDecimal || !(isDigit(bytes[start]!) || bytes[start] === MINUS)) {
    return copyBytes(out, start, end);
  }
  bytes[out] = QUOTE;
  return writeAscii(copyBytes(out + 1, start, end), '"');
}

export function endLine(out: number): number {
  bytes[out] = CLOSE_BRACE;
  bytes[out + 1] = NEWLINE;
  return out + 2;
}

export function numberOfLine(line: Buffer): number {
  return Number.parseInt(line.toString('latin1', LINE_START.length, 32), 10);
}

export interface Lines {
  content: Uint8Array;
  longest: number;
}

/** Runs queries over lines that are held in memory. */
export class LinesRunner {
  private path: string | undefined;

  constructor(private readonly session: Session) {}

  /** `sqlOver` makes the query from the SQL of the table. */
  async run(
    lines: Lines,
    columns: readonly FlowColumn[],
    sqlOver: (table: string) => string,
    isNumbered = true,
  ): Promise<DuckDBResult> {
    const connection = await this.session.connection();
    const path = (this.path ??= newScratchPath('jsonl'));
    // Some file systems write a file out to disk when it is truncated and filled again.
    rmSync(path, { force: true });
    writeFileSync(path, lines.content);
    return connection.run(
      sqlOver(flowSql({ path, longestLine: lines.longest }, columns, isNumbered)),
    );
  }

  close(): void {
    if (this.path !== undefined) rmSync(this.path, { force: true });
  }
}
