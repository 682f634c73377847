/** Takes a plain SELECT apart into conditions and items that can each be compiled. */
import { foldCase } from '../../codecs/json/fields.js';
import type { Session } from '../duckdb/session.js';
import { quoteName } from '../quote.js';
import { type ParsedQuery, printExpressions } from './parse.js';
import { type QueryField, References } from './references.js';
import type { Computed, Item, SimpleQuery } from './shapes.js';
import { type Expression, expressionsIn, type QueryNode } from './tree.js';

function conjunctsOf(condition: Expression | undefined): Expression[] {
  if (!condition) return [];
  return condition.type === 'CONJUNCTION_AND'
    ? condition.children!.flatMap(conjunctsOf)
    : [condition];
}

/** Collects expressions, then has DuckDB print them all at once. */
export class SimpleQueryBuilder {
  readonly references: References;
  private readonly aliases: Map<string, Expression>;
  private readonly items: Item[] = [];
  private readonly names = new Set<string>();
  private readonly unprinted: { expression: Expression; accept: (sql: string) => void }[] = [];

  constructor(private readonly query: ParsedQuery) {
    this.references = new References(query);
    this.aliases = this.references.aliasesOf(query.node);
  }

  addComputed(name: string, expression: Expression): void {
    this.items.push({ kind: 'computed', name, value: this.computed(expression) });
  }

  addSelected(item: Expression): void {
    if (item.class === 'STAR') {
      this.items.push({ kind: 'star', excluded: item.exclude_list ?? [] });
      return;
    }
    const wanted = item.alias ?? item.column_names!.at(-1)!;
    let name = wanted;
    for (let suffix = 1; this.names.has(name); suffix++) name = `${wanted}_${suffix}`;
    this.names.add(name);
    const path = this.references.pathOf(item);
    if (path && this.references.isField(path[0] as string)) {
      this.items.push({ kind: 'field', name, path: this.references.spellingOf(path) });
    } else {
      this.addComputed(name, item);
    }
  }

  async build(session: Session): Promise<SimpleQuery> {
    const conditions = conjunctsOf(this.query.node.where_clause).map((part) => this.computed(part));
    const texts = await printExpressions(
      session,
      this.unprinted.map(({ expression }) => expression),
    );
    this.unprinted.forEach(({ accept }, index) => accept(texts[index]!));
    return { shape: 'simple', fields: this.references.fields, conditions, items: this.items };
  }

  private computed(written: Expression): Computed {
    const fields = new Set<QueryField>();
    const computed: Computed = {
      sql: '',
      fields: [],
      aliases: [],
      isCast: written.class === 'CAST',
    };
    const expression = this.references.flatten(written, fields);
    this.unprinted.push({ expression, accept: (sql) => (computed.sql = sql) });

    // An alias may itself use earlier ones, so they are looked for from the last to the first.
    const needed: typeof this.unprinted = [];
    for (const [alias, item] of [...this.aliases].reverse()) {
      const isNamed = ({ path, isOptional }: QueryField): boolean =>
        isOptional && foldCase(path[0] as string) === alias;
      if (![...fields].some(isNamed)) continue;
      const accept = (sql: string): number =>
        computed.aliases.push(`${sql} AS ${quoteName(alias)}`);
      needed.unshift({ expression: this.references.flatten(item, fields), accept });
    }
    this.unprinted.push(...needed);
    computed.fields = [...fields];
    return computed;
  }
}

/** Whether the node reads straight from the table and holds no other query. */
export function readsTableDirectly({ node, tableName }: ParsedQuery): boolean {
  const table = node.from_table;
  if (node.type !== 'SELECT_NODE' || node.cte_map?.map || node.sample) return false;
  if (foldCase(table?.table_name ?? '') !== foldCase(tableName)) return false;
  const others = ['SUBQUERY', 'POSITIONAL_REFERENCE'];
  const hasOthers = expressionsIn(node).some((part) => others.includes(part.class));
  return !hasOthers && !table!.sample && !table!.column_name_alias;
}

/** Whether every star is a whole select item that at most excludes names. */
export function hasOnlyPlainStars(node: QueryNode): boolean {
  const stars = expressionsIn(node).filter((part) => part.class === 'STAR');
  const tableName = foldCase(node.from_table!.alias ?? node.from_table!.table_name ?? '');
  const isPlain = (star: Expression): boolean =>
    node.select_list!.includes(star) &&
    !(star.columns || star.replace_list || star.rename_list || star.qualified_exclude_list) &&
    foldCase((star.relation_name as string | undefined) ?? tableName) === tableName;
  return stars.length <= 1 && stars.every(isPlain);
}

export function simpleQuery(session: Session, query: ParsedQuery): Promise<SimpleQuery> {
  const builder = new SimpleQueryBuilder(query);
  for (const item of query.node.select_list!) builder.addSelected(item);
  return builder.build(session);
}
