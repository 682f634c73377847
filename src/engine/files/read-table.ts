/** Reads CSV and Parquet, through DuckDB, as typed rows. */
import { rmSync, symlinkSync } from 'node:fs';
import { resolve } from 'node:path';
import { isAbort } from '../../base/errors.js';
import { newScratchPath } from '../batch/scratch.js';
import type { Feed, Source } from '../components/definition.js';
import { causeOf, connect } from '../sql/duckdb/instances.js';
import { queryRows } from '../sql/duckdb/results.js';
import { quoteText } from '../sql/quote.js';
import { planCsv, rejectBadLines } from './csv.js';

export interface TableFile {
  path: string;
  /** What the user calls it. */
  name: string;
  format: 'csv' | 'parquet';
}

function explain(error: unknown, link: string, name: string): Error {
  const cause = causeOf(error).replaceAll(link, name);
  const isIrregular = cause.includes('Error when sniffing file');
  const message = isIrregular
    ? 'its line endings, quotes or separators change from line to line'
    : cause;
  return new Error(message, { cause: error });
}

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
  try {
    await connection.run('SET enable_progress_bar = true; SET enable_progress_bar_print = false');
    const csv = file.format === 'csv' ? await planCsv(connection, link) : undefined;
    const sql = csv?.sql ?? `FROM read_parquet(${quoteText(link)}, hive_partitioning = false)`;
    for await (const batch of queryRows(connection, sql, csv?.textWriters)) {
      onProgress(Math.max(connection.progress.percentage, 0) / 100);
      await feed.push(batch, source);
    }
    if (csv) await rejectBadLines(connection, feed, source);
  } catch (error) {
    throw isAbort(error) ? error : explain(error, link, file.name);
  } finally {
    connection.closeSync();
    rmSync(link);
  }
}
