/** Reads CSV and Parquet, through DuckDB, as typed rows. */
import { rmSync, symlinkSync } from 'node:fs';
import { resolve } from 'node:path';
import type { DuckDBConnection } from '@duckdb/node-api';
import { isAbort } from '../../base/errors.js';
import { MAX_RECORD_BYTES } from '../batch/batch.js';
import { newScratchPath } from '../batch/scratch.js';
import type { Feed, Source } from '../components/definition.js';
import { causeOf, connect } from '../sql/duckdb/instances.js';
import { queryRows } from '../sql/duckdb/results.js';
import { quoteText } from '../sql/quote.js';

export interface TableFile {
  path: string;
  /** What the user calls it. */
  name: string;
  format: 'csv' | 'parquet';
}

/**
 * Every row has a say in a column's type, so that none is cut to fit. Only ISO dates are read as
 * dates: whether 01/02/2024 is in January is not ours to guess.
 */
const CSV_OPTIONS = [
  'header = true',
  'sample_size = -1',
  "dateformat = '%Y-%m-%d'",
  "timestampformat = 'auto'",
  'store_rejects = true',
  `max_line_size = ${MAX_RECORD_BYTES}`,
  'hive_partitioning = false',
].join(', ');

export async function readTable(
  file: TableFile,
  feed: Feed,
  onProgress: (share: number) => void,
): Promise<void> {
  // DuckDB would take a `*` or a `[` in the real name for a pattern.
  const link = newScratchPath(file.format);
  symlinkSync(resolve(file.path), link);
  const connection = await connect('files');
  const source: Source = { source: file.name, unit: 'record' };
  const table =
    file.format === 'csv'
      ? `read_csv(${quoteText(link)}, ${CSV_OPTIONS})`
      : `read_parquet(${quoteText(link)}, hive_partitioning = false)`;
  try {
    await connection.run('SET enable_progress_bar = true; SET enable_progress_bar_print = false');
    for await (const batch of queryRows(connection, `SELECT * FROM ${table}`)) {
      onProgress(Math.max(connection.progress.percentage, 0) / 100);
      await feed.push(batch, source);
    }
    if (file.format === 'csv') await rejectBadLines(connection, feed, source);
  } catch (error) {
    throw isAbort(error)
      ? error
      : new Error(causeOf(error).replaceAll(link, file.name), { cause: error });
  } finally {
    connection.closeSync();
    rmSync(link);
  }
}

async function rejectBadLines(
  connection: DuckDBConnection,
  feed: Feed,
  source: Source,
): Promise<void> {
  const result = await connection.stream(
    'SELECT line, first(csv_line), first(error_message) FROM reject_errors GROUP BY line ORDER BY line',
  );
  for await (const chunk of result) {
    for (const [line, text, message] of chunk.getRows()) {
      const position = { source: source.source, unit: 'line', number: Number(line) } as const;
      const record = Buffer.from(String(text).replace(/^[\r\n]+|[\r\n]+$/g, ''));
      await feed.reject({ record, reason: `invalid CSV: ${causeOf(message)}`, position }, source);
    }
  }
}
