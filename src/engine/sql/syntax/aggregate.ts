/** Splits a grouped aggregate into a row-wise step, measures that combine, and a final step. */
import { foldCase } from '../../codecs/json/fields.js';
import { withTable } from '../duckdb/flow.js';
import type { Session } from '../duckdb/session.js';
import { crossRowFeature } from './chain.js';
import type { ParsedQuery } from './parse.js';
import type { AggregateQuery, DuckDbQuery, Measure } from './shapes.js';
import { simpleQuery, SimpleQueryBuilder } from './simple.js';
import {
  argumentsOf,
  bareName,
  caseWhen,
  columnRef,
  type Expression,
  expressionsIn,
  functionCall,
  integerLiteral,
  type QueryNode,
  rewrite,
} from './tree.js';

const COMBINABLE = ['count_star', 'count', 'sum', 'avg', 'mean', 'min', 'max'];
const PARTIAL_ROWS = '__partial';

/** What keeps an aggregate from being split, or undefined if nothing does. */
export function unsplittableFeature(query: ParsedQuery): string | undefined {
  const parts = expressionsIn(query.node);
  if ((query.node.group_sets?.length ?? 1) > 1) return 'grouping sets';
  if (parts.some((part) => part.type === 'GROUPING_FUNCTION')) return 'grouping sets';
  const isOrderByAll = (star: Expression): boolean =>
    expressionsIn(query.node.modifiers).includes(star);
  if (parts.some((part) => part.class === 'STAR' && !isOrderByAll(part))) return 'a star';
  if (parts.some((part) => query.isUnnest(part))) return 'unnest';
  for (const call of parts.filter((part) => query.isAggregate(part))) {
    const isPlain = argumentsOf(call).length <= 1 && !call.order_bys?.orders;
    if (!isPlain || !COMBINABLE.includes(call.function_name!)) return `${call.function_name}()`;
  }
  return undefined;
}

class Split {
  readonly builder: SimpleQueryBuilder;
  /** Group keys, and then the arguments of DISTINCT aggregates, by their canonical form. */
  readonly keys = new Map<string, { column: string; expression: Expression }>();
  readonly measures = new Map<string, { column: string; measure: Measure; value: Expression }>();
  /** Select items of the merge that are not keys. */
  readonly merges = new Set<string>();
  readonly groupKeys: string[];
  /** Only the merge can count distinct values. */
  hasDistinct = false;

  constructor(private readonly query: ParsedQuery) {
    this.builder = new SimpleQueryBuilder(query);
    this.groupKeys = [...new Set(this.groupExpressions().map((key) => this.keyColumn(key)))];
  }

  private hasAggregate(expression: Expression): boolean {
    return expressionsIn(expression).some((part) => this.query.isAggregate(part));
  }

  private groupExpressions(): Expression[] {
    const { select_list: items = [], group_expressions: groups = [] } = this.query.node;
    if (this.query.node.aggregate_handling === 'FORCE_AGGREGATES') {
      const readsField = (item: Expression): boolean =>
        expressionsIn(item).some((part) => part.column_names);
      return items.filter((item) => readsField(item) && !this.hasAggregate(item));
    }
    const { references } = this.builder;
    const aliases = references.aliasesOf(this.query.node);
    return groups.map((group) => {
      if (group.literal?.kind === 'INTEGER') return items[Number(group.literal.text) - 1] ?? group;
      const name = bareName(group);
      const isAlias = name !== undefined && !references.isField(name);
      return (isAlias && aliases.get(foldCase(name))) || group;
    });
  }

  /** The same for any two spellings of one expression. */
  private canonical(expression: Expression): string {
    const { references } = this.builder;
    const plain = rewrite(expression, (part) => {
      const path = references.pathOf(part);
      return path && columnRef(JSON.stringify(references.spellingOf(path)));
    });
    return JSON.stringify(plain, (key, value: unknown) =>
      key === 'alias' || key.startsWith('query_location') ? undefined : value,
    );
  }

  private keyColumn(expression: Expression): string {
    const id = this.canonical(expression);
    if (!this.keys.has(id)) this.keys.set(id, { column: `__key${this.keys.size}`, expression });
    return this.keys.get(id)!.column;
  }

  private measureColumn(measure: Measure, value: Expression): Expression {
    const id = `${measure} ${this.canonical(value)}`;
    const column = this.measures.get(id)?.column ?? `__${measure}${this.measures.size}`;
    this.measures.set(id, { column, measure, value });
    const merged =
      measure === 'count' ? `CAST(coalesce(sum(${column}), 0) AS BIGINT)` : `${measure}(${column})`;
    this.merges.add(`${merged} AS ${column}`);
    return columnRef(column);
  }

  private replaceAggregate(call: Expression): Expression {
    const name = call.function_name!;
    const [argument] = argumentsOf(call);
    const [zero, one] = [integerLiteral(0), integerLiteral(1)];
    if (!argument)
      return this.measureColumn('count', call.filter ? caseWhen(call.filter, one, zero) : one);
    const value = call.filter ? caseWhen(call.filter, argument) : argument;
    if (name === 'min' || name === 'max') return this.measureColumn(name, value);
    if (call.distinct) {
      this.hasDistinct = true;
      const key = this.keyColumn(value);
      this.merges.add(`${name}(DISTINCT ${key}) AS __${name}${key}`);
      return columnRef(`__${name}${key}`);
    }
    if (name === 'sum') return this.measureColumn('sum', value);
    const isPresent = { class: 'OPERATOR', type: 'OPERATOR_IS_NOT_NULL', children: [value] };
    const count = this.measureColumn('count', caseWhen(isPresent, one, zero));
    return name === 'count' ? count : functionCall('/', this.measureColumn('sum', value), count);
  }

  /** The query over complete groups. Undefined if it names a field that is no key. */
  finalNode(): QueryNode | undefined {
    const { node } = this.query;
    const select_list = node.select_list!.map((item) => ({
      ...item,
      alias: item.alias ?? item.column_names!.at(-1)!,
    }));
    const names = new Set(select_list.map(({ alias }) => foldCase(alias)));
    const isResultName = (part: Expression): boolean => names.has(foldCase(bareName(part) ?? ''));
    const orderedByName = (node.modifiers ?? [])
      .flatMap((modifier) => modifier.orders ?? [])
      .map(({ expression }) => expression)
      .filter(isResultName);
    let hasStrayField = false;
    const replace = (part: Expression): Expression | undefined => {
      if (orderedByName.includes(part) || part.class === 'CONSTANT') return part;
      if (this.query.isAggregate(part)) return this.replaceAggregate(part);
      const key = this.keys.get(this.canonical(part))?.column;
      if (key !== undefined && this.groupKeys.includes(key)) return columnRef(key);
      const name = part.column_names?.[0];
      const isField =
        name !== undefined && (this.builder.references.isField(name) || !bareName(part));
      hasStrayField ||=
        isField && !(isResultName(part) && !expressionsIn(select_list).includes(part));
      return undefined;
    };
    const { modifiers, having, qualify } = node;
    const rewritten = rewrite({ select_list, modifiers, where_clause: having, qualify }, replace);
    const ungrouped = { group_expressions: undefined, group_sets: undefined, having: undefined };
    const final = { ...node, ...rewritten, ...ungrouped, aggregate_handling: 'STANDARD_HANDLING' };
    return hasStrayField ? undefined : final;
  }
}

export async function aggregateQuery(
  session: Session,
  query: ParsedQuery,
  whole: DuckDbQuery,
): Promise<AggregateQuery | undefined> {
  const split = new Split(query);
  const node = split.finalNode();
  if (!node || split.keys.size + split.measures.size === 0) return undefined;
  for (const { column, expression } of split.keys.values()) {
    split.builder.addComputed(column, expression);
  }
  for (const { column, value } of split.measures.values()) split.builder.addComputed(column, value);

  const { groupKeys } = split;
  const grouping = groupKeys.length > 0 ? ` GROUP BY ${groupKeys.join(', ')}` : '';
  const groups = `SELECT ${[...groupKeys, ...split.merges].join(', ')} FROM ${PARTIAL_ROWS}${grouping}`;
  const [finalSql] = await session.print([node]);
  const columns = [...split.keys.values(), ...split.measures.values()].map(({ column }) => column);
  const final = { ...query, node };
  const isRowWise = !split.hasDistinct && !crossRowFeature(node, final);
  return {
    shape: 'aggregate',
    partial: await split.builder.build(session),
    keyCount: split.keys.size,
    measures: [...split.measures.values()].map(({ measure }) => measure),
    final: isRowWise ? await simpleQuery(session, final) : undefined,
    merge: {
      shape: 'general',
      sql: withTable(query.tableName, groups, finalSql!),
      tableName: PARTIAL_ROWS,
      fields: columns.map((column, index) => ({
        column,
        path: [column],
        isOptional: false,
        innerPaths: [],
        mayBeMixed: index < split.keys.size,
      })),
      needsAllFields: false,
      reason: whole.reason,
    },
    whole,
  };
}
