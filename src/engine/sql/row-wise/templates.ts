/** A draft is a batch of rows in which some are templates, with holes for DuckDB's values. */
import { type Batch, BATCH_BYTES, NEWLINE } from '../../batch/batch.js';
import { ByteBuilder, IntegerList } from '../../batch/builders.js';

/** JSON never holds this byte. */
export const HOLE = 0;

export interface FilledTemplate {
  /** Which row of the draft it is, and where that starts. */
  row: number;
  at: number;
  /** A line for each row that it becomes, holding each hole's text and then a hole. */
  resultStart: number;
  resultEnd: number;
}

function holeOrNewline(source: Uint8Array, from: number): number {
  let p = from;
  while (source[p]! > NEWLINE) p++;
  return p;
}

export function fillTemplates(
  draft: Batch,
  templates: readonly FilledTemplate[],
  results: Buffer,
): Batch[] {
  const batches: Batch[] = [];
  const content = new ByteBuilder();
  const origins = new IntegerList();
  const draftOrigins = draft.origins as Int32Array | undefined;
  let count = 0;
  const countRow = (row: number): void => {
    count++;
    if (!draftOrigins) return;
    origins.push(draftOrigins[2 * row]!);
    origins.push(draftOrigins[2 * row + 1]!);
  };
  const endBatch = (): void => {
    batches.push({
      format: 'rows',
      bytes: content.take(),
      count,
      origins: draftOrigins && origins.take(),
    });
    count = 0;
  };

  let copied = 0;
  let nextRow = 0;
  const copyFinishedRows = (end: number, endRow: number): void => {
    if (end > copied) content.append(draft.bytes, copied, end);
    for (; nextRow < endRow; nextRow++) countRow(nextRow);
  };
  for (const { row, at, resultStart, resultEnd } of templates) {
    copyFinishedRows(at, row);
    let templateEnd = -1;
    for (let p = resultStart; p < resultEnd; p++) {
      let from = at;
      templateEnd = holeOrNewline(draft.bytes, from);
      for (; draft.bytes[templateEnd] === HOLE; templateEnd = holeOrNewline(draft.bytes, from)) {
        const valueEnd = holeOrNewline(results, p);
        content.append(draft.bytes, from, templateEnd);
        content.append(results, p, valueEnd);
        from = templateEnd + 1;
        p = valueEnd + 1;
      }
      content.append(draft.bytes, from, templateEnd + 1);
      countRow(row);
      if (content.length >= BATCH_BYTES) endBatch();
    }
    copied = (templateEnd < 0 ? draft.bytes.indexOf(NEWLINE, at) : templateEnd) + 1;
    nextRow++;
  }
  copyFinishedRows(draft.bytes.length, draft.count!);
  endBatch();
  return batches;
}
