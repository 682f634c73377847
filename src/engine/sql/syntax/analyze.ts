import type { Session } from '../duckdb/session.js';
import { aggregateQuery, unsplittableFeature } from './aggregate.js';
import { carryRowNumber, chainOf, isGrouped } from './chain.js';
import { inlined } from './inline.js';
import type { ParsedQuery } from './parse.js';
import { References } from './references.js';
import type { DuckDbQuery, QueryShape } from './shapes.js';
import { hasOnlyPlainStars, readsTableDirectly, simpleQuery } from './simple.js';
import { expressionsIn } from './tree.js';

/** The query as DuckDB would run it over all rows at once. */
export async function generalQuery(
  session: Session,
  query: ParsedQuery,
  reason: string,
  isChain = false,
): Promise<DuckDbQuery> {
  const references = new References(query);
  const node = references.collect(query.node);
  const chain = isChain && chainOf(node, query);
  if (Array.isArray(chain)) carryRowNumber(chain);
  const [sql] = await session.print([node]);
  return {
    shape: isChain ? 'chain' : 'general',
    sql: sql!,
    tableName: query.tableName,
    fields: references.fields,
    needsAllFields: references.needsAllFields(),
    reason,
  };
}

/** Picks the quickest shape that can run the query. */
export async function analyzeQuery(session: Session, query: ParsedQuery): Promise<QueryShape> {
  const canFold = !readsTableDirectly(query) && !new References(query).namesWholeRow();
  const direct = canFold ? inlined(query) : undefined;
  const shape = direct && readsTableDirectly(direct) && (await shapeOf(session, direct));
  return shape && (shape.shape === 'simple' || shape.shape === 'aggregate')
    ? shape
    : shapeOf(session, query);
}

async function shapeOf(session: Session, query: ParsedQuery): Promise<QueryShape> {
  const { node } = query;
  const general = (feature: string, isChain = false): Promise<DuckDbQuery> =>
    generalQuery(session, query, `it has ${feature}`, isChain);
  if (new References(query).namesWholeRow()) return general('a reference to a whole row');
  const parts = expressionsIn(node);
  const isDirect = readsTableDirectly(query);

  const chain = chainOf(node, query);
  if (Array.isArray(chain)) {
    if (!isDirect) return general('a subquery or WITH', true);
    if (parts.some((part) => query.isUnnest(part))) return general('unnest', true);
    if (!hasOnlyPlainStars(node)) return general('a star that does more than EXCLUDE', true);
    return simpleQuery(session, query);
  }

  const isAggregate = isGrouped(node) || parts.some((part) => query.isAggregate(part));
  if (!isDirect || !isAggregate) return general(chain);
  const feature = unsplittableFeature(query);
  if (feature) return general(feature);
  const whole = await general('an aggregate that cannot be taken in steps');
  return (await aggregateQuery(session, query, whole)) ?? whole;
}
