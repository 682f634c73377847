// DuckDB called once for each message, as an engine that hands it every batch would: MESSAGE COUNT.
import { DuckDBInstance } from '@duckdb/node-api';
import { duckDbColumns, queryFor } from '../workload.js';

const [message, count] = process.argv.slice(2) as [string, string];
const structure = duckDbColumns('plain')
  .replace(/(\w+): /g, '"$1": ')
  .replaceAll("'", '"');
const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
const connection = await instance.connect();
const statement = await connection.prepare(`
  WITH flow AS (SELECT unnest(from_json($1::JSON, '${structure}')))
  SELECT to_json(result) FROM (${queryFor('plain')}) AS result`);
for (let left = Number(count); left > 0; left--) {
  statement.bindVarchar(1, message);
  for (const [row] of await (await statement.run()).getRows())
    process.stdout.write(`${row as string}\n`);
}
