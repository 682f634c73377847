/** Holds the compiled path equal to DuckDB, which is given each record alone with its own types. */
import { DuckDBInstance } from '@duckdb/node-api';
import fc from 'fast-check';
import { afterAll, expect, test, vi } from 'vitest';
import { FUNCTIONS } from '../../../src/engine/sql/compile/functions/index.js';
import { DeferredRows } from '../../../src/engine/sql/row-wise/deferred-rows.js';
import { runQuery } from '../../support/engine.js';
import { expression, filled, INEXACT, record, TEMPLATES, templatesOf } from './arbitraries.js';

const SEED = Number(process.env.TEST_SEED ?? 20270102);
const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
const oracle = await instance.connect();
await oracle.run("SET TimeZone = 'UTC'");
afterAll(() => oracle.closeSync());

const deferrals = vi.spyOn(DeferredRows.prototype, 'add');
const compilations = FUNCTIONS.map((row) => ({ row, spy: vi.spyOn(row, 'code') }));

type Sample = { members: string[]; columns: string[] };
type Expected = { type: string; text: string | null } | { error: string } | undefined;

async function expectedFor(
  value: string,
  condition: string,
  { columns }: Sample,
): Promise<Expected> {
  const select = `SELECT typeof(v), CAST(v AS VARCHAR) FROM (SELECT ${value} AS v FROM flow WHERE ${condition})`;
  try {
    const result = await oracle.runAndReadAll(
      `WITH flow AS NOT MATERIALIZED (SELECT ${columns.join(', ')}) ${select}`,
    );
    const [row] = result.getRows() as [string, string | null][];
    return row && { type: row[0], text: row[1] };
  } catch (error) {
    return { error: (error as Error).message };
  }
}

function isSame(json: string, type: string, text: string | null, tolerance: number) {
  if (text === null) return json === 'null';
  if (type === 'DOUBLE') {
    const [ours, theirs] = [Number(json), Number(text)];
    if (!Number.isFinite(theirs)) return json === 'null';
    return (
      /[.e]/i.test(json) &&
      (ours === theirs || Math.abs(ours - theirs) <= Math.abs(theirs) * tolerance)
    );
  }
  if (type.startsWith('TIMESTAMP'))
    return JSON.parse(json) === text.replace(/(?<=\d) (?=\d)/, 'T').replace(/\+00$/, 'Z');
  return type === 'VARCHAR' || type === 'DATE'
    ? JSON.parse(json) === text
    : json === text.replace(/^(-?)\./, '$10.');
}

/** Where DuckDB may stop early or work in another order, either side may miss an error. */
const SHORT_CIRCUITS =
  /\b(AND|OR|IN|BETWEEN|NULL|CASE|TRY_CAST|coalesce|nullif)\b|\* 0\)?(?![.\d])/;

async function compare(
  value: string,
  condition: string,
  samples: Sample[],
  batchSize: number,
  tolerance = 0,
) {
  const lines = samples.map(({ members }, id) => `{${[`"id":${id}`, ...members].join(',')}}`);
  const sql = `SELECT id, ${value} AS v FROM flow WHERE ${condition}`;
  const ours = await runQuery(sql, lines, { batchSize });
  const ids = ours.rows.map((row) => row.id);
  expect(ids, sql).toEqual(ids.toSorted((a, b) => a - b));
  for (const [id, sample] of samples.entries()) {
    const expected = await expectedFor(value, condition, sample);
    const json = ours.lines[ids.indexOf(id)]?.replace(/^{"id":\d+,"v":(.*)}$/s, '$1');
    const reason = ours.rejected.find(({ record: line }) => line === lines[id])?.reason;
    const story = `${sql}\n${lines[id]}\nours: ${json ?? reason}\nDuckDB: ${JSON.stringify(expected)}`;
    const failed = expected !== undefined && 'error' in expected;
    const nullNames = sample.columns.flatMap(
      (column) => /^NULL AS "(\w+)"/.exec(column)?.[1] ?? [],
    );
    const hasNull = nullNames.some((name) => new RegExp(`\\b${name}\\b`).test(sql));
    if (failed !== (reason !== undefined)) {
      const mayDiffer = hasNull || condition !== 'true' || SHORT_CIRCUITS.test(value);
      const isBindError = failed && expected.error.startsWith('Binder');
      expect(isBindError ? hasNull : mayDiffer, story).toBe(true);
    } else if (expected === undefined || failed) {
      expect(json, story).toBeUndefined();
    } else {
      expect(
        json !== undefined && isSame(json, expected.type, expected.text, tolerance),
        story,
      ).toBe(true);
    }
  }
}

test('every operator, cast and function gives what DuckDB gives, mostly without calling it', async () => {
  const exact = Object.values(TEMPLATES).flatMap(templatesOf);
  const recordsEach = Number(process.env.TEST_RECORDS ?? 24);
  const templates = [...exact, ...templatesOf(INEXACT)];
  deferrals.mockClear();
  for (const [index, template] of templates.entries()) {
    const seed = SEED + index;
    const [value] = fc.sample(
      filled(template, 0).filter((text) => /\(([a-z]\b|CAST)|"at"|tags/.test(text)),
      { seed, numRuns: 1 },
    );
    const samples = fc.sample(record, { seed, numRuns: recordsEach });
    await compare(value!, 'true', samples, recordsEach, index < exact.length ? 0 : 1e-15);
  }
  expect(deferrals.mock.calls.length).toBeLessThan(templates.length * recordsEach * 0.2);
  const unused = compilations
    .filter(({ spy }) => spy.mock.calls.length === 0)
    .map(({ row }) => row.names.join());
  expect(unused).toEqual(['now']);
}, 600_000);

test('nested expressions and filters give what DuckDB gives, at any batch size', async () => {
  const sorts = fc.constantFrom('n', 'i', 's', 'b', 't', 'd');
  const value = sorts.chain((sort) => expression(sort, 3));
  const condition = fc.oneof(fc.constant('true'), expression('b', 2));
  const samples = fc.array(record, { minLength: 12, maxLength: 12 });
  const property = fc.asyncProperty(
    value,
    condition,
    samples,
    fc.constantFrom(1, 5, 12),
    (...drawn) => compare(...drawn),
  );
  await fc.assert(property, {
    seed: SEED,
    numRuns: Number(process.env.TEST_RUNS ?? 100),
    endOnFailure: true,
  });
}, 600_000);

test('a row is the same whichever rows share its batch', async () => {
  const property = fc.asyncProperty(
    fc.tuple(expression('n', 2), expression('s', 2), expression('b', 1)),
    fc.array(record, { minLength: 20, maxLength: 20 }),
    async ([number, text, condition], samples) => {
      const sql = `SELECT *, ${number} AS n, ${text} AS t FROM flow WHERE ${condition}`;
      const lines = samples.map(({ members }) => `{${members.join(',')}}`);
      const together = await runQuery(sql, lines);
      const reversed = await runQuery(sql, lines.toReversed(), { batchSize: 1 });
      expect(reversed.lines.toReversed()).toEqual(together.lines);
    },
  );
  await fc.assert(property, { seed: SEED, numRuns: 20, endOnFailure: true });
});
