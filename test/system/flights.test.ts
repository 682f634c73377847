/** Over 3 million real flights, as Parquet and as JSON lines, every result equals DuckDB's own. */
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect, test } from 'vitest';
import { ROOT } from '../support/cli.js';
import { file, sql, streamOf, Workspace } from '../support/pipelines.js';

const PARQUET = join(ROOT, 'node_modules/vega-datasets/data/flights-3m.parquet');
const DEPARTURE = 'CAST(date AS TIMESTAMP)';

const QUERIES = [
  `SELECT origin || '-' || lower(destination) AS route, delay / 60 AS hours, distance * 1.609 AS km,
     CASE WHEN delay > 60 THEN 'late' ELSE 'fine' END AS verdict, date_trunc('hour', ${DEPARTURE}) AS hour
   FROM flow WHERE delay > 0 AND origin LIKE '%A%'`,
  `SELECT origin, month(${DEPARTURE}) AS month, count(*) AS n, sum(delay) AS total, round(avg(distance), 6) AS mean,
     min(${DEPARTURE}) AS first, max(destination) AS last FROM flow GROUP BY ALL ORDER BY origin, month`,
  "SELECT regexp_replace(origin, '[AEIOU]', '') AS consonants, delay FROM flow WHERE distance > 2000",
  `SELECT origin, median(delay) AS typical, count(DISTINCT destination) AS routes, rank() OVER (ORDER BY count(*)) AS place
   FROM flow GROUP BY origin ORDER BY origin`,
];

test.each(['parquet', 'json'])('from %s', async (format) => {
  const space = new Workspace();
  const duckdb = await (await DuckDBInstance.create()).connect();
  const input = format === 'json' ? space.path('flights.jsonl') : PARQUET;
  if (format === 'json') await duckdb.run(`COPY (FROM '${PARQUET}') TO '${input}'`);
  await duckdb.run(`CREATE TABLE flow AS FROM '${input}'`);
  expect((await duckdb.runAndReadAll('SELECT count(*) FROM flow')).value(0, 0)).toBe(3_000_000n);

  for (const query of QUERIES) {
    const { code, stderr } = await space.run(
      streamOf(file(input), [sql(query)], file('result.jsonl')),
    );
    expect(code, stderr).toBe(0);
    await duckdb.run(`CREATE OR REPLACE TABLE expected AS ${query}`);
    await duckdb.run('CREATE OR REPLACE TABLE ours AS FROM expected LIMIT 0');
    await duckdb.run(`COPY ours FROM '${space.path('result.jsonl')}' (FORMAT json)`);
    const comparison = await duckdb.runAndReadAll(`
      SELECT count(*) > 200, count(*) FILTER (ours IS DISTINCT FROM expected) FROM ours POSITIONAL JOIN expected`);
    expect(comparison.getRows(), query).toEqual([[true, 0n]]);
  }
  duckdb.closeSync();
});
