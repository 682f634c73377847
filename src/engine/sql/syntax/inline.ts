/** Folds a plain SELECT in a subquery or WITH into the query that reads it, so that both compile. */
import { foldCase } from '../../codecs/json/fields.js';
import { crossRowFeature } from './chain.js';
import type { ParsedQuery } from './parse.js';
import { References } from './references.js';
import { hasOnlyPlainStars, readsTableDirectly } from './simple.js';
import { bareName, type Expression, expressionsIn, type QueryNode, rewrite } from './tree.js';

/** These give another value each time, so a copy of a call is not the same as its result. */
const VOLATILE = /^(random|uuid(v\d)?|gen_random_uuid|nextval|currval|error|setseed)$/;

function nameOf(item: Expression): string {
  return item.alias ?? item.column_names?.at(-1) ?? '';
}

function memberOf(parent: Expression, name: string): Expression {
  if (parent.column_names) return { ...parent, column_names: [...parent.column_names, name] };
  const key = {
    class: 'CONSTANT',
    type: 'VALUE_CONSTANT',
    literal: { kind: 'STRING', text: name },
  };
  return {
    class: 'OPERATOR',
    type: 'STRUCT_EXTRACT',
    children: [{ ...parent, alias: undefined }, key],
  };
}

/** The fields that a SELECT reads, if it is plain enough to be folded into another. */
function fieldsOfFoldable(inner: ParsedQuery): string[] | undefined {
  const { node } = inner;
  if (!readsTableDirectly(inner) || crossRowFeature(node, inner) || !hasOnlyPlainStars(node))
    return undefined;
  const isObstacle = (part: Expression): boolean =>
    inner.isUnnest(part) || VOLATILE.test(part.function_name ?? '');
  // In GROUP BY or ORDER BY, a constant would turn into a position.
  const isPlainItem = (item: Expression): boolean =>
    item.class === 'STAR' || (item.class !== 'CONSTANT' && nameOf(item) !== '');
  if (expressionsIn(node).some(isObstacle) || !node.select_list!.every(isPlainItem))
    return undefined;
  const references = new References(inner);
  references.collect(node);
  const isCertain =
    references.fields.every((field) => !field.isOptional) && !references.namesWholeRow();
  return isCertain ? references.fields.map(({ column }) => column) : undefined;
}

function fold(outer: QueryNode, inner: ParsedQuery): QueryNode | undefined {
  const innerFields = fieldsOfFoldable(inner);
  const outerParts = expressionsIn(outer);
  const isPlain = !outerParts.some((part) =>
    ['SUBQUERY', 'LAMBDA', 'POSITIONAL_REFERENCE'].includes(part.class),
  );
  if (!innerFields || !isPlain || outer.sample || !hasOnlyPlainStars(outer)) return undefined;

  const items = inner.node.select_list!;
  const star = items.find((item) => item.class === 'STAR');
  const named = (name: string): Expression | undefined =>
    items.find((item) => foldCase(nameOf(item)) === foldCase(name));
  const passesThrough = (name: string): boolean =>
    !!star && !star.exclude_list?.map(foldCase).includes(foldCase(name));
  const tableName = foldCase(outer.from_table!.alias ?? outer.from_table!.table_name ?? '');
  const aliases = outer.select_list!.map(({ alias }) => foldCase(alias ?? ''));
  const orders = (outer.modifiers ?? []).flatMap((modifier) => modifier.orders ?? []);
  let isComplete = true;
  const substitute = (part: Expression): Expression | undefined => {
    if (!part.column_names) return undefined;
    const isAlias = aliases.includes(foldCase(bareName(part) ?? '.'));
    if (isAlias && orders.some(({ expression }) => expression === part)) return part;
    const isQualified =
      part.column_names.length > 1 && foldCase(part.column_names[0]!) === tableName;
    const [name, ...members] = part.column_names.slice(isQualified ? 1 : 0) as [
      string,
      ...string[],
    ];
    const item = named(name);
    isComplete &&= item !== undefined || passesThrough(name);
    return members.reduce(memberOf, item ?? { ...part, column_names: [name] });
  };

  const select_list = outer.select_list!.flatMap((item): Expression[] => {
    if (item.class !== 'STAR') return [{ ...rewrite(item, substitute), alias: nameOf(item) }];
    const excluded = item.exclude_list ?? [];
    const kept = items.filter((other) => !excluded.map(foldCase).includes(foldCase(nameOf(other))));
    return kept.map((other) =>
      other === star
        ? { ...star, exclude_list: [...(star.exclude_list ?? []), ...excluded] }
        : other,
    );
  });
  const { where_clause: condition, ...rest } = rewrite(
    { ...outer, select_list: [], from_table: undefined },
    substitute,
  );
  const children = [inner.node.where_clause, condition].filter((part) => part !== undefined);
  const where_clause =
    children.length > 1 ? { class: 'CONJUNCTION', type: 'CONJUNCTION_AND', children } : children[0];
  const folded = { ...rest, select_list, where_clause, from_table: inner.node.from_table };
  // An alias of the outer query must not capture a field of the inner one.
  const references = new References({ ...inner, node: folded });
  return isComplete && innerFields.every((field) => references.isField(field)) ? folded : undefined;
}

/** The same query reading straight from the table, if it can be put so. */
export function inlined(
  query: ParsedQuery,
  definitions = new Map<string, QueryNode>(),
): ParsedQuery | undefined {
  const { cte_map, ...outer } = query.node;
  const source = outer.from_table;
  if (!source || source.sample || source.column_name_alias) return undefined;
  const visible = new Map(definitions);
  for (const { key, value } of cte_map?.map ?? []) {
    if (value.aliases || visible.has(foldCase(key))) return undefined;
    visible.set(foldCase(key), value.query_node);
  }
  const name = foldCase(source.table_name ?? '');
  const innerNode = source.subquery?.node ?? visible.get(name);
  visible.delete(name);
  if (!innerNode) return { ...query, node: { ...outer, cte_map: {} } };
  const inner = inlined({ ...query, node: innerNode }, visible);
  const node = inner && fold({ ...outer, from_table: { ...source, subquery: undefined } }, inner);
  return node && { ...query, node: { ...node, cte_map: {} } };
}
