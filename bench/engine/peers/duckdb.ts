// DuckDB on one thread, from a file of JSON lines to another: INPUT OUTPUT SHAPE.
import { DuckDBInstance } from '@duckdb/node-api';
import type { Shape } from '../events.js';
import { duckDbColumns, queryFor } from '../workload.js';

const [input, output, shape] = process.argv.slice(2) as [string, string, Shape];
const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
const connection = await instance.connect();
await connection.run(`
  COPY (WITH flow AS (FROM read_ndjson('${input}', columns = ${duckDbColumns(shape)})) ${queryFor(shape)})
  TO '${output}' (FORMAT json)`);
