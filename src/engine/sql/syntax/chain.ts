/** Row-wise queries that DuckDB runs: SELECTs stacked through subqueries and WITH. */
import { foldCase } from '../../codecs/json/fields.js';
import { ROW_COLUMN } from '../duckdb/flow.js';
import type { ParsedQuery } from './parse.js';
import { columnRef, ownExpressionsIn, type QueryNode, tablesIn } from './tree.js';

/** What makes one SELECT look at more than a row at a time, or undefined if nothing does. */
export function crossRowFeature(node: QueryNode, query: ParsedQuery): string | undefined {
  if (node.type !== 'SELECT_NODE') return 'a set operation or a recursive query';
  const modifier = node.modifiers?.[0]?.type;
  if (modifier) return modifier.replace(/_(PERCENT_)?MODIFIER/, '').replace('ORDER', 'ORDER BY');
  if (node.sample || node.from_table?.sample) return 'a sample';
  const parts = ownExpressionsIn([node.select_list, node.where_clause, node.qualify]);
  if (parts.some((part) => part.class === 'WINDOW')) return 'a window function';
  if (isGrouped(node) || node.having || parts.some((part) => query.isAggregate(part))) {
    return 'an aggregate';
  }
  const readsTable = (part: object): boolean => tablesIn(part, 'BASE_TABLE').length > 0;
  const subqueries = parts.filter((part) => part.class === 'SUBQUERY');
  return subqueries.some(readsTable) ? 'a subquery over a table' : undefined;
}

export function isGrouped(node: QueryNode): boolean {
  return Boolean(node.group_sets) || node.aggregate_handling === 'FORCE_AGGREGATES';
}

/** The SELECTs from the outermost down to the table, or what keeps the query from being a chain. */
export function chainOf(root: QueryNode, query: ParsedQuery): QueryNode[] | string {
  const chain: QueryNode[] = [];
  const definitions = new Map<string, QueryNode>();
  for (let node = root; ;) {
    const feature = crossRowFeature(node, query);
    if (feature) return feature;
    chain.push(node);
    for (const { key, value } of node.cte_map?.map ?? []) {
      definitions.set(foldCase(key), value.query_node);
    }
    const source = node.from_table!;
    if (source.type === 'JOIN') return 'a join';
    const name = foldCase(source.table_name ?? '');
    const inner = source.type === 'SUBQUERY' ? source.subquery!.node : definitions.get(name);
    definitions.delete(name);
    if (!inner) return name === foldCase(query.tableName) ? chain : 'a source other than the table';
    node = inner;
  }
}

/** Hands the row's number up through every SELECT of a chain, as its last column. */
export function carryRowNumber(chain: readonly QueryNode[]): void {
  for (const node of chain) {
    const tableName = foldCase(node.from_table!.alias ?? node.from_table!.table_name ?? '');
    for (const star of ownExpressionsIn([node.select_list, node.where_clause])) {
      const relation = foldCase((star.relation_name as string | undefined) ?? tableName);
      if (star.class !== 'STAR' || star.expr || relation !== tableName) continue;
      star.exclude_list = [...(star.exclude_list ?? []), ROW_COLUMN];
    }
    node.select_list!.push(columnRef(ROW_COLUMN));
  }
}
