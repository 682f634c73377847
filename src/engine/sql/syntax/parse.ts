/** Has DuckDB parse a query, refuses what a pipeline may not do, and applies our dialect. */
import { ConfigurationError } from '../../../base/errors.js';
import { foldCase } from '../../codecs/json/fields.js';
import { causeOf } from '../duckdb/instances.js';
import type { Session } from '../duckdb/session.js';
import { quoteName } from '../quote.js';
import { RENAMED_FUNCTIONS } from './macros.js';
import {
  argumentsOf,
  branches,
  columnRef,
  type Expression,
  expressionsIn,
  functionCall,
  type QueryNode,
  rewrite,
  selectOf,
  tablesIn,
} from './tree.js';

/** A mistake in a query, at a byte `offset` of its text if that is known. */
export class QueryError extends ConfigurationError {
  constructor(
    message: string,
    readonly offset?: number,
  ) {
    super(message);
  }
}

export interface QueryOptions {
  query: string;
  tableName: string;
  integerDivision: boolean;
}

export interface ParsedQuery {
  node: QueryNode;
  text: string;
  tableName: string;
  isAggregate(expression: Expression): boolean;
  isUnnest(expression: Expression): boolean;
}

/** The others read files, settings or the catalogue. */
const TABLE_FUNCTIONS = ['unnest', 'range', 'generate_series', 'repeat', 'json_each', 'json_tree'];

export async function parseQuery(session: Session, options: QueryOptions): Promise<ParsedQuery> {
  const parsed = await session.parse<{ statements?: { node: QueryNode }[] }>(options.query);
  if (parsed.error && parsed.error_type === 'parser') {
    const offset = parsed.position === undefined ? undefined : Number(parsed.position);
    throw new QueryError(causeOf(parsed.error_message), offset);
  }
  if (parsed.error || parsed.statements?.length !== 1) {
    throw new QueryError('the query must be exactly one SELECT');
  }
  const written = parsed.statements[0]!.node;
  checkSources(written, options.tableName);
  await nameColumns(session, written, options.tableName);
  const node = applyDialect(written, options.integerDivision);
  const classes = await classifyFunctions(session, node);
  const classOf = (call: Expression): FunctionClass | undefined =>
    call.class === 'FUNCTION' ? classes.get(probeOf(call)) : undefined;
  return {
    node,
    text: options.query,
    tableName: options.tableName,
    isAggregate: (call) => classOf(call) === 'aggregate',
    isUnnest: (call) => classOf(call) === 'unnest',
  };
}

export function cteNamesIn(node: QueryNode): string[] {
  const maps = [...branches(node)].map((branch) => (branch as Partial<QueryNode>).cte_map?.map);
  return maps.flatMap((map) => map ?? []).map(({ key }) => foldCase(key));
}

function checkSources(node: QueryNode, tableName: string): void {
  const known = [foldCase(tableName), ...cteNamesIn(node)];
  for (const { table_name, qualified_name, query_location } of tablesIn(node, 'BASE_TABLE')) {
    if (qualified_name?.path.length === 1 && known.includes(foldCase(table_name!))) continue;
    const name = qualified_name?.path.join('.');
    throw new QueryError(
      `there is no table "${name}"; the rows are in ${tableName}`,
      query_location,
    );
  }
  for (const table of tablesIn(node, 'TABLE_FUNCTION')) {
    const name = table.function!.function_name!;
    if (TABLE_FUNCTIONS.includes(foldCase(name))) continue;
    const allowed = TABLE_FUNCTIONS.join(', ');
    const message = `a query cannot read from ${name}(); it may read from ${tableName}, ${allowed}`;
    throw new QueryError(message, table.query_location);
  }
  if (tablesIn(node, 'SHOW_REF').length > 0) {
    throw new QueryError('the query must be exactly one SELECT');
  }
  const parameter = expressionsIn(node).find((found) => found.class === 'PARAMETER');
  if (parameter) throw new QueryError('a query cannot have parameters', parameter.query_location);
}

/** Gives each result column of the outermost SELECT an alias, so that rewriting keeps its name. */
async function nameColumns(session: Session, node: QueryNode, tableName: string): Promise<void> {
  if (!node.select_list) {
    if (node.children?.[0]) await nameColumns(session, node.children[0], tableName);
    return;
  }
  const unnamed = node.select_list.filter(
    (item) =>
      item.alias === undefined &&
      item.class !== 'COLUMN_REF' &&
      !expressionsIn(item).some((part) => part.class === 'STAR' || part.function_name === 'unnest'),
  );
  const printed = await printExpressions(session, unnamed);
  const qualifier = node.from_table?.alias ?? node.from_table?.table_name ?? tableName;
  for (const [index, item] of unnamed.entries()) {
    item.alias = plainAggregateName(item, qualifier) ?? printed[index];
  }
}

const PLAIN_AGGREGATES =
  /^(count|sum|avg|mean|min|max|median|array_agg|bool_\w+|bit_(and|or|xor)|var\w*|stddev\w*|approx_\w+)$/;

/** DataFusion's name for an aggregate of one column, such as `sum(flow.value)`. */
function plainAggregateName(call: Expression, qualifier: string): string | undefined {
  if (call.class !== 'FUNCTION' || call.filter || call.order_bys?.orders) return undefined;
  if (call.function_name === 'count_star') return 'count(*)';
  const [column, ...others] = argumentsOf(call);
  const names = column?.column_names;
  if (!names || others.length > 0 || !PLAIN_AGGREGATES.test(call.function_name!)) return undefined;
  const qualified = foldCase(names[0]!) === foldCase(qualifier) && names.length > 1;
  const path = (qualified ? names : [qualifier, ...names]).join('.');
  return `${call.function_name}(${call.distinct ? 'DISTINCT ' : ''}${path})`;
}

export async function printExpressions(
  session: Session,
  expressions: readonly Expression[],
): Promise<string[]> {
  const statements = await session.print(expressions.map(selectOf));
  return statements.map((statement) => statement.slice('SELECT '.length));
}

function applyDialect<T>(tree: T, integerDivision: boolean): T {
  return rewrite(tree, (call) => {
    const name = call.function_name;
    if (name === undefined) return undefined;
    const receiver = call.qualified_name?.path.slice(0, -1) ?? [];
    if (receiver.length > 0 && !SCHEMAS.includes(receiver[0]!)) {
      return applyDialect(withReceiverAsArgument(call, receiver), integerDivision);
    }
    let replacement = RENAMED_FUNCTIONS.get(name);
    if (name === '/' && integerDivision) replacement = '//';
    if (call.class === 'FUNCTION' && /^(first|last)_value$/.test(name)) {
      replacement = name.replace('_value', '');
    }
    if (name === 'named_struct') return applyDialect(packStruct(call), integerDivision);
    if (replacement === undefined) return undefined;
    const renamed = {
      ...call,
      function_name: replacement,
      qualified_name: { path: [replacement] },
    };
    return applyDialect(renamed, integerDivision);
  });
}

const SCHEMAS = ['main', 'system', 'pg_catalog'];

/** `name.upper()` is `upper(name)`. */
function withReceiverAsArgument(call: Expression, column_names: string[]): Expression {
  const expression = { ...columnRef(''), column_names };
  return {
    ...call,
    catalog: undefined,
    schema: undefined,
    qualified_name: { path: [call.function_name!] },
    arguments: [{ expression }, ...(call.arguments ?? [])],
  };
}

function packStruct(call: Expression): Expression {
  const parts = argumentsOf(call);
  const members = [];
  for (let index = 0; index < parts.length; index += 2) {
    const [key, expression] = [parts[index]!.literal, parts[index + 1]];
    if (key?.kind !== 'STRING' || !expression) {
      throw new QueryError('named_struct takes pairs of a name and a value', call.query_location);
    }
    members.push({ name: key.text, expression: { ...expression, alias: key.text } });
  }
  return { ...functionCall('struct_pack'), arguments: members };
}

type FunctionClass = 'scalar' | 'aggregate' | 'unnest';

function probeOf(call: Expression): string {
  const nulls = argumentsOf(call).map(() => 'NULL');
  return `SELECT 1 WHERE ${quoteName(call.function_name!)}(${nulls.join(', ')})`;
}

/** DuckDB's complaint about each function in a WHERE clause tells what kind it is. */
async function classifyFunctions(
  session: Session,
  node: QueryNode,
): Promise<Map<string, FunctionClass>> {
  const tableFunctions = tablesIn(node, 'TABLE_FUNCTION').map((table) => table.function);
  const calls = expressionsIn(node).filter(
    (call) => call.class === 'FUNCTION' && !call.is_operator && !tableFunctions.includes(call),
  );
  const probes = [...new Map(calls.map((call) => [probeOf(call), call]))];
  const answers = await session.bind(probes.map(([probe]) => probe));
  const classes = new Map<string, FunctionClass>();
  for (const [index, [probe, call]] of probes.entries()) {
    const answer = answers[index]!;
    const complaint = answer.error ? answer.error_message : '';
    if (/Function with name .* does not exist|is not in the catalog/.test(complaint)) {
      throw new QueryError(causeOf(complaint), call.query_location);
    }
    if (complaint.includes('cannot contain aggregates')) classes.set(probe, 'aggregate');
    else classes.set(probe, complaint.includes('UNNEST') ? 'unnest' : 'scalar');
  }
  return classes;
}
