/** Finds the record fields that a query names. */
import { isDeepStrictEqual } from 'node:util';
import { foldCase, type Step } from '../../codecs/json/fields.js';
import { cteNamesIn, type ParsedQuery } from './parse.js';
import {
  argumentsOf,
  bareName,
  branches,
  columnRef,
  type Expression,
  expressionsIn,
  ownExpressionsIn,
  type QueryNode,
  rewrite,
  type TableRef,
  tablesIn,
} from './tree.js';

export interface QueryField {
  /** Its column in the rewritten query. */
  column: string;
  path: readonly Step[];
  /** The name also means something else, such as an alias, wherever a record lacks the field. */
  isOptional: boolean;
  /** Members and items that the query reads from it, if they are not fields of their own. */
  innerPaths: (readonly Step[])[];
  /** The query does not compare or compute with it, so its values need not be of one kind. */
  mayBeMixed: boolean;
}

export function requiredFields(fields: readonly QueryField[]): QueryField[] {
  return fields.filter((field) => !field.isOptional);
}

/** Words that DuckDB reads as functions when no column has their name. */
const CLOCK_WORDS = [
  'current_date',
  'current_time',
  'current_timestamp',
  'localtime',
  'localtimestamp',
];

export function describePath(path: readonly Step[]): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step + 1}]` : `.${step}`));
  return steps.join('').slice(1);
}

function lambdaParameters(expression: Expression): string[] {
  const isLambda = expression.class === 'LAMBDA' && expression.syntax_type === 'LAMBDA_KEYWORD';
  const names = isLambda ? expressionsIn(expression.lhs).map(bareName) : [];
  return names.flatMap((name) => (name === undefined ? [] : [foldCase(name)]));
}

export class References {
  readonly fields: QueryField[] = [];
  private readonly spellings = new Map<string, Step>();
  private readonly tableNames: Set<string>;
  private readonly tableAliases: Set<string>;
  private readonly otherNames: Set<string>;

  constructor(private readonly query: ParsedQuery) {
    const { node, tableName } = query;
    const tableTypes = ['BASE_TABLE', 'SUBQUERY', 'TABLE_FUNCTION', 'EXPRESSION_LIST'];
    const tables = tableTypes.flatMap((type) => tablesIn(node, type)).filter(isTable);
    this.tableAliases = new Set(tables.flatMap(({ alias }) => (alias ? [foldCase(alias)] : [])));
    this.tableNames = new Set([foldCase(tableName), ...cteNamesIn(node), ...this.tableAliases]);
    this.otherNames = new Set([...CLOCK_WORDS, ...this.tableAliases, ...this.definedNames(tables)]);
  }

  /** Names that the query itself gives to columns. */
  private definedNames(tables: TableRef[]): string[] {
    const nodes = [...branches(this.query.node)] as unknown as QueryNode[];
    const listed = [
      ...tables.flatMap((table) => table.column_name_alias ?? []),
      ...tables.flatMap((table) => columnsOfTableFunction(table.function?.function_name)),
      ...nodes.flatMap((node) => node.cte_map?.map ?? []).flatMap((cte) => cte.value.aliases ?? []),
    ];
    const definedBy = (node: QueryNode): string[] => {
      const usedEarly = this.namesUsedBeforeDefined(node);
      return [...this.aliasesOf(node).keys()].filter((alias) => !usedEarly.includes(alias));
    };
    const aliases = nodes.flatMap(definedBy);
    // A SELECT straight from the table sees no aliases but its own, unless it is in an expression.
    const uncorrelated = [
      ...branches(this.query.node, (branch) => branch.class !== 'SUBQUERY'),
    ] as unknown as QueryNode[];
    const tableName = foldCase(this.query.tableName);
    const certainFields = uncorrelated
      .filter((node) => foldCase(node.from_table?.table_name ?? '') === tableName)
      .flatMap((node) => {
        const references = ownExpressionsIn({ ...node, cte_map: {} }).filter(
          (part) => part.column_names,
        );
        const own = definedBy(node);
        return references
          .map((part) => foldCase(this.namesOf(part)[0]!))
          .filter((name) => !own.includes(name));
      });
    return [...listed.map(foldCase), ...aliases.filter((alias) => !certainFields.includes(alias))];
  }

  /** The select items of a node by their alias. */
  aliasesOf(node: QueryNode): Map<string, Expression> {
    const named = (node.select_list ?? []).filter((item) => item.alias !== undefined);
    return new Map(named.map((item) => [foldCase(item.alias!), item]));
  }

  /** As in `lower(name) AS name`: there the name cannot mean the alias. */
  private namesUsedBeforeDefined(node: QueryNode): string[] {
    const defined = new Set<string>();
    const early: string[] = [];
    for (const item of node.select_list ?? []) {
      for (const part of expressionsIn(item)) {
        const name = part.column_names && foldCase(this.namesOf(part)[0]!);
        if (name !== undefined && (part === item || !defined.has(name))) early.push(name);
      }
      const isAggregated = expressionsIn(item).some((part) => this.query.isAggregate(part));
      if (item.alias !== undefined) defined.add(foldCase(item.alias));
      if (isAggregated && item.alias !== undefined)
        early.push(...this.usesOutsideResult(node, item.alias));
    }
    return early;
  }

  /** WHERE and GROUP BY cannot mean the alias of an aggregate. */
  private usesOutsideResult(node: QueryNode, alias: string): string[] {
    const parts = expressionsIn([node.where_clause, node.group_expressions]);
    const isUsed = parts.some((part) => foldCase(bareName(part) ?? '') === foldCase(alias));
    return isUsed ? [foldCase(alias)] : [];
  }

  /** Whether the name can only mean a field. */
  isField(name: string): boolean {
    return !this.otherNames.has(foldCase(name));
  }

  /** Whether the query needs every field of a record as a column. */
  needsAllFields(): boolean {
    const parts = expressionsIn(this.query.node);
    const positional = parts.some((part) => ['STAR', 'POSITIONAL_REFERENCE'].includes(part.class));
    const joinsByName = tablesIn(this.query.node, 'JOIN').some(
      (join) => 'using_columns' in join || ('ref_type' in join && join.ref_type === 'NATURAL'),
    );
    const renamesColumns = tablesIn(this.query.node, 'BASE_TABLE').some((t) => t.column_name_alias);
    const pivots = tablesIn(this.query.node, 'PIVOT').length > 0;
    return positional || joinsByName || renamesColumns || pivots || this.namesWholeRow();
  }

  /** As in `to_json(flow)`. Elsewhere, `flow` is taken to be a field. */
  namesWholeRow(): boolean {
    return expressionsIn(this.query.node).some((part) => {
      if (this.tableAliases.has(foldCase(bareName(part) ?? ''))) return true;
      if (!/^(row_)?to_json$/.test(part.function_name ?? '')) return false;
      return argumentsOf(part).some((row) => this.tableNames.has(foldCase(bareName(row) ?? '')));
    });
  }

  private namesOf(reference: Expression): string[] {
    const names = reference.column_names!;
    return names.length > 1 && this.tableNames.has(foldCase(names[0]!)) ? names.slice(1) : names;
  }

  /** The path of a reference such as `user.name`, `user['name']` or `tags[1]`. */
  pathOf(expression: Expression): Step[] | undefined {
    if (expression.class === 'COLUMN_REF') return this.namesOf(expression);
    if (expression.type !== 'ARRAY_EXTRACT' && expression.type !== 'STRUCT_EXTRACT')
      return undefined;
    const [parent, selector] = expression.children!;
    const path = this.pathOf(parent!);
    const { kind, text = '' } = selector?.literal ?? {};
    if (path && kind === 'STRING') return [...path, text];
    const isIndex = kind === 'INTEGER' && /^[1-9]\d{0,5}$/.test(text);
    return path && isIndex ? [...path, Number(text) - 1] : undefined;
  }

  /** Replaces each reference, with its members and items, by one column. */
  flatten<T>(tree: T, used?: Set<QueryField>): T {
    return this.replaceReferences(tree, [], (reference, path) => {
      const isFlat = this.isField(path[0] as string);
      const field = this.fieldAt(isFlat ? path : path.slice(0, 1));
      used?.add(field);
      return isFlat || path.length === 1 ? columnRef(field.column) : reference;
    });
  }

  /** Notes the top-level field of each reference, and leaves the rest to DuckDB. */
  collect<T>(tree: T): T {
    const namesRow = this.namesWholeRow();
    const passedThrough = [...this.referencesPassedThrough(), ...operandsOfAnyKind(tree)];
    return this.replaceReferences(tree, [], (reference, [name, ...inner]) => {
      const field = this.fieldAt([name!]);
      field.mayBeMixed &&= inner.length === 0 && passedThrough.includes(reference);
      field.isOptional ||= namesRow && this.tableNames.has(foldCase(name as string));
      if (inner.length > 0) field.innerPaths.push(inner);
      if (foldCase(field.column) === foldCase(name as string)) return reference;
      const rename = (part: Expression): Expression | undefined =>
        part.column_names && {
          ...part,
          column_names: part.column_names.map((step) => (step === name ? field.column : step)),
        };
      return rewrite(reference, rename);
    });
  }

  /** The outermost select items and group keys, except those that the result is ordered by. */
  private referencesPassedThrough(): Expression[] {
    const { select_list: items = [], group_expressions: keys = [], ...rest } = this.query.node;
    const orders = (rest.modifiers ?? []).flatMap((modifier) => modifier.orders ?? []);
    const isOrderedBy = (item: Expression, index: number): boolean =>
      orders.some(
        ({ expression }) =>
          expression.class === 'STAR' || expression.literal?.text === String(index + 1),
      );
    const usedNames = expressionsIn([rest, items]).map((part) => foldCase(bareName(part) ?? ''));
    const isUsedByAlias = ({ alias }: Expression): boolean =>
      alias !== undefined && usedNames.includes(foldCase(alias));
    return [
      ...keys,
      ...items.filter((item, index) => !isOrderedBy(item, index) && !isUsedByAlias(item)),
    ];
  }

  private replaceReferences<T>(
    tree: T,
    parameters: string[],
    replace: (reference: Expression, path: Step[]) => Expression,
  ): T {
    return rewrite(tree, (expression) => {
      const declared = lambdaParameters(expression);
      if (declared.length > 0) {
        const inScope = [...parameters, ...declared];
        return { ...expression, expr: this.replaceReferences(expression.expr, inScope, replace) };
      }
      const path = this.pathOf(expression);
      if (!path) return undefined;
      const isParameter = parameters.includes(foldCase(path[0] as string));
      return isParameter ? expression : replace(expression, path);
    });
  }

  /** Two spellings of a name are one field unless one of them is quoted. */
  spellingOf(path: readonly Step[]): Step[] {
    const { text } = this.query;
    const spelled: Step[] = [];
    for (const step of path) {
      const isExact =
        typeof step === 'number' || text.includes(`"${step}"`) || text.includes(`['${step}']`);
      const id = JSON.stringify([...spelled, isExact ? step : foldCase(step), isExact]);
      if (!this.spellings.has(id)) this.spellings.set(id, step);
      spelled.push(this.spellings.get(id)!);
    }
    return spelled;
  }

  private fieldAt(written: readonly Step[]): QueryField {
    const path = this.spellingOf(written);
    let field = this.fields.find((other) => isDeepStrictEqual(other.path, path));
    if (!field) {
      const taken = new Set(this.fields.map(({ column }) => foldCase(column)));
      const column = unusedName(describePath(path), taken);
      const isOptional = !this.isField(path[0] as string);
      field = { column, path, isOptional, innerPaths: [], mayBeMixed: true };
      this.fields.push(field);
    }
    return field;
  }
}

function columnsOfTableFunction(name: string | undefined): string[] {
  if (!name?.startsWith('json_')) return name ? [name] : [];
  return ['key', 'value', 'type', 'atom', 'id', 'parent', 'fullkey', 'path'];
}

/** What is only counted, tested for NULL, or cast to something other than text. */
function operandsOfAnyKind(tree: unknown): Expression[] {
  return expressionsIn(tree).flatMap((part) => {
    if (part.function_name === 'count') return argumentsOf(part);
    if (/^OPERATOR_IS_(NOT_)?NULL$/.test(part.type)) return part.children!;
    const target = (part.type_expr as { type_name?: string } | undefined)?.type_name ?? '';
    const isNumberCast = part.class === 'CAST' && /INT|DOUBLE|FLOAT|DECIMAL|BOOL/i.test(target);
    return isNumberCast ? [part.child as Expression] : [];
  });
}

function isTable(candidate: TableRef): boolean {
  return !('class' in candidate);
}

/** `name`, or else the first free of `name_1`, `name_2`… as in DuckDB. It is added to `taken`. */
export function unusedName(name: string, taken: Set<string>): string {
  let free = name === '' ? '_' : name;
  for (let suffix = 1; taken.has(foldCase(free)); suffix++) free = `${name}_${suffix}`;
  taken.add(foldCase(free));
  return free;
}
