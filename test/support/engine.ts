import { CollectingSink } from '../../src/engine/batch/batch.js';
import { withNullForNonFinite } from '../../src/engine/codecs/json/non-finite.js';
import { Query } from '../../src/engine/sql/query.js';

export interface QueryOptions {
  batchSize?: number;
  seesWholeInput?: boolean;
}

export function batchOf(lines: (string | Buffer)[]) {
  const bytes = Buffer.concat(lines.flatMap((line) => [Buffer.from(line), Buffer.from('\n')]));
  return { format: 'json' as const, bytes };
}

/** Runs a query over JSON lines in this process, as the `sql` processor would. */
export async function runQuery(sql: string, lines: string[], options: QueryOptions = {}) {
  const { batchSize = Math.max(lines.length, 1), seesWholeInput = true } = options;
  const query = await Query.open({ query: sql, tableName: 'flow', integerDivision: false });
  const warnings: string[] = [];
  const stage = query.createStage({ seesWholeInput, warn: (message) => warnings.push(message) });
  const sink = new CollectingSink();
  try {
    for (let first = 0; first < lines.length; first += batchSize) {
      await stage.process(batchOf(lines.slice(first, first + batchSize)), sink);
      if (!seesWholeInput) await stage.flush?.(sink);
    }
    if (seesWholeInput) await stage.flush?.(sink);
  } finally {
    await stage.close?.();
    await query.close();
  }
  const rejected = sink.rejections.map(({ record, reason }) => ({
    record: Buffer.from(record as Uint8Array).toString(),
    reason,
  }));
  const rows = sink.batches.flatMap((batch) =>
    withNullForNonFinite(batch).bytes.toString().split('\n').slice(0, -1),
  );
  return { lines: rows, rows: rows.map((row) => JSON.parse(row)), rejected, warnings };
}
