import { heap } from '../../batch/heap.js';
import { CHARACTERS } from '../../codecs/json/characters.js';
import { ROW_COLUMN } from '../duckdb/flow.js';
import type { ValueWriter } from '../duckdb/vectors.js';
import { computedParts, type SimpleQuery } from '../syntax/shapes.js';
import type { DeferredQuery } from './deferred-rows.js';
import type { Grouping } from './program.js';
import { HOLE } from './templates.js';

const { bytes } = heap;
const { ZERO, LOWER_T, LOWER_F } = CHARACTERS;
const TABLE = '__flow';

export function itemColumn(index: number): string {
  return `__item${index}`;
}

/** In a sum, true counts as 1 and false as 0. */
function asAddend(write: ValueWriter): ValueWriter {
  return (row, out) => {
    const end = write(row, out);
    if (bytes[out] !== LOWER_T && bytes[out] !== LOWER_F) return end;
    bytes[out] = ZERO + Number(bytes[out] === LOWER_T);
    return out + 1;
  };
}

/** The query for the records that kernels leave to DuckDB: only what is computed. */
export function deferredQueryOf(query: SimpleQuery, grouping?: Grouping): DeferredQuery {
  const parts = computedParts(query);
  const values = parts.slice(query.conditions.length).map(({ sql }) => sql);
  const aliases = [...new Set(parts.flatMap((part) => part.aliases))];
  const filter = query.conditions.map(({ sql }) => `(${sql})`).join(' AND ') || 'true';
  const named = values.map((sql, index) => `${sql} AS ${itemColumn(index)}`);
  const fails = `TRY(CASE WHEN ${filter} THEN hash(${[0, ...values].join(', ')}) ELSE 0 END) IS NULL`;
  const isSummed = (index: number): boolean =>
    grouping?.uses[index - grouping.keyCount]?.isSum === true;
  return {
    tableName: TABLE,
    sql: `SELECT ${[...aliases, ...named, ROW_COLUMN].join(', ')} FROM ${TABLE} WHERE ${filter}`,
    failingSql: `SELECT ${[...aliases, ROW_COLUMN].join(', ')} FROM ${TABLE} WHERE ${fails}`,
    keepsNonFinite: grouping !== undefined,
    holesWriter(_names, writers) {
      const wanted = writers
        .slice(aliases.length)
        .map((write, index) => (isSummed(index) ? asAddend(write) : write));
      return (row, from) => {
        let out = from;
        for (const write of wanted) {
          out = write(row, out);
          bytes[out++] = HOLE;
        }
        return out;
      };
    },
  };
}
