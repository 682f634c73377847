/** The parts of DuckDB's syntax tree that we read. Other properties pass through untouched. */

export interface Expression {
  class: string;
  type: string;
  alias?: string;
  query_location?: number;
  column_names?: string[];
  function_name?: string;
  qualified_name?: { path: string[] };
  arguments?: { expression: Expression; name?: string }[];
  children?: Expression[];
  literal?: { kind: string; text?: string };
  filter?: Expression;
  distinct?: boolean;
  order_bys?: { type: string; orders?: unknown[] };
  is_operator?: boolean;
  /** The parameters of a lambda. */
  lhs?: Expression;
  exclude_list?: string[];
  [other: string]: unknown;
}

export interface TableRef {
  type: string;
  alias?: string;
  table_name?: string;
  qualified_name?: { path: string[] };
  query_location?: number;
  column_name_alias?: string[];
  sample?: unknown;
  subquery?: { node: QueryNode };
  function?: Expression;
}

export interface QueryNode {
  type: string;
  cte_map?: { map?: { key: string; value: { query_node: QueryNode; aliases?: string[] } }[] };
  modifiers?: { type: string; orders?: { expression: Expression }[] }[];
  select_list?: Expression[];
  from_table?: TableRef;
  where_clause?: Expression;
  group_expressions?: Expression[];
  group_sets?: number[][];
  aggregate_handling?: string;
  having?: Expression;
  qualify?: Expression;
  sample?: unknown;
  children?: QueryNode[];
}

type Branch = Record<string, unknown>;

function isBranch(value: unknown): value is Branch {
  return typeof value === 'object' && value !== null;
}

function isExpression(value: unknown): value is Expression {
  return isBranch(value) && typeof value.class === 'string';
}

/** Every object in a tree, parents first. `enters` says whether to look inside one. */
export function* branches(
  tree: unknown,
  enters: (branch: Branch) => boolean = () => true,
): Generator<Branch> {
  if (!isBranch(tree)) return;
  if (!Array.isArray(tree)) {
    yield tree;
    if (!enters(tree)) return;
  }
  for (const child of Object.values(tree)) yield* branches(child, enters);
}

/** Every expression in a tree, those of subqueries too. */
export function expressionsIn(tree: unknown): Expression[] {
  return [...branches(tree)].filter(isExpression);
}

/** Every expression in a tree, down to and including those that hold a subquery. */
export function ownExpressionsIn(tree: unknown): Expression[] {
  return [...branches(tree, (branch) => branch.class !== 'SUBQUERY')].filter(isExpression);
}

export function tablesIn(tree: unknown, type: string): TableRef[] {
  return [...branches(tree)].filter((branch) => branch.type === type) as unknown as TableRef[];
}

/** Copies a tree. Where `replace` gives an expression, that stands in and is not entered. */
export function rewrite<T>(tree: T, replace: (found: Expression) => Expression | undefined): T {
  if (!isBranch(tree)) return tree;
  const replacement = isExpression(tree) ? replace(tree) : undefined;
  if (replacement) return { ...replacement, alias: tree.alias } as T;
  if (Array.isArray(tree)) return tree.map((child: unknown) => rewrite(child, replace)) as T;
  const entries = Object.entries(tree).map(([key, child]) => [key, rewrite(child, replace)]);
  return Object.fromEntries(entries) as T;
}

export function argumentsOf(call: Expression): Expression[] {
  return (call.arguments ?? []).map(({ expression }) => expression);
}

/** The name in a reference such as `total`, which has no table or member. */
export function bareName(expression: Expression): string | undefined {
  return expression.column_names?.length === 1 ? expression.column_names[0] : undefined;
}

export function columnRef(name: string): Expression {
  return { class: 'COLUMN_REF', type: 'COLUMN_REF', column_names: [name] };
}

export function integerLiteral(value: number): Expression {
  const literal = { kind: 'INTEGER', text: String(value) };
  return { class: 'CONSTANT', type: 'VALUE_CONSTANT', literal };
}

export function functionCall(name: string, ...operands: Expression[]): Expression {
  return {
    class: 'FUNCTION',
    type: 'FUNCTION',
    function_name: name,
    qualified_name: { path: [name] },
    is_operator: !/^\w/.test(name),
    order_bys: { type: 'ORDER_MODIFIER' },
    arguments: operands.map((expression) => ({ expression })),
  };
}

export function caseWhen(
  condition: Expression,
  value: Expression,
  otherwise?: Expression,
): Expression {
  const nothing = { class: 'CONSTANT', type: 'VALUE_CONSTANT', literal: { kind: 'NULL_LITERAL' } };
  const case_checks = [{ when_expr: condition, then_expr: value }];
  return { class: 'CASE', type: 'CASE_EXPR', case_checks, else_expr: otherwise ?? nothing };
}

export function selectOf(expression: Expression): QueryNode {
  return {
    type: 'SELECT_NODE',
    cte_map: {},
    select_list: [{ ...expression, alias: undefined }],
    from_table: { type: 'EMPTY' },
    aggregate_handling: 'STANDARD_HANDLING',
  };
}
