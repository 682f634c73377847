/**
 * Generates the function that takes one decoded record through a query. It picks each
 * expression's variant by the kinds of that expression's own fields, so the number of variants
 * grows with each expression's combinations and not with the whole query's.
 */
import { generateFunction, writesCode } from '../../batch/generate.js';
import { CHARACTERS } from '../../codecs/json/characters.js';
import { type FieldTree, foldCase, Level, type Step } from '../../codecs/json/fields.js';
import {
  closeWith,
  type KeyTest,
  writeAllMembers,
  writeMembers,
} from '../../codecs/json/members.js';
import { findField } from '../../codecs/json/object-decoder.js';
import { Kind, RECORD_SLOT, slots } from '../../codecs/json/slots.js';
import { writeSlot } from '../../codecs/json/write-value.js';
import { Status } from '../compile/emitter.js';
import type { Variant } from '../compile/variant.js';
import { describePath } from '../syntax/references.js';
import type { Computed, Item, SimpleQuery } from '../syntax/shapes.js';
import type { Binder, ExpressionTable } from './expression-table.js';
import { HOLE } from './templates.js';

const WRITE_HOLE = writesCode(Uint8Array.of(HOLE));

/** V8 does not optimize a very long function. */
const MOST_STATEMENTS = 64;

function callCode(callee: string): string {
  return `out = (0, ${callee})(out); if (out < 0) return out;`;
}

export class RowKernelBuilder {
  private readonly bindings: Record<string, unknown> = {
    ...slots,
    closeWith,
    writeAllMembers,
    writeMembers,
    writeSlot,
  };
  private bindingCount = 0;
  /** Code that looks up each expression's variant for the current record. */
  private readonly variants = new Map<Computed, string>();

  constructor(
    private readonly query: SimpleQuery,
    private readonly tables: readonly ExpressionTable[],
    private readonly tree: FieldTree,
    private readonly binder: Binder,
  ) {
    for (const { computed, fields, entries } of tables) {
      const indexes = fields.map(({ slot }) => `[kinds[${slot}]]`).join('?.') || '[0]';
      this.variants.set(computed, `${this.bind('entries', entries)}${indexes}`);
    }
  }

  /** Writes the record's row as JSON. */
  projecting(): Variant {
    return this.generate([...this.admission(), ...this.row((value) => this.call(value))]);
  }

  /** Writes the group's keys, each followed by a hole, and leaves the other items in their slots. */
  grouping(keyCount: number): Variant {
    const items = this.query.items.flatMap((item, index) => {
      if (item.kind !== 'computed') return [];
      return [this.call(item.value), index < keyCount ? WRITE_HOLE : ''];
    });
    return this.generate([...this.admission(), ...items]);
  }

  /** Writes the record's row with a hole for each computed item. */
  template(): Variant {
    return this.generate(this.row(() => WRITE_HOLE));
  }

  /** The statements share nothing but `out`, so a wide query can be several functions. */
  private generate(statements: string[]): Variant {
    if (statements.length <= MOST_STATEMENTS) {
      const source = `function row(out) {\n${statements.join('\n')}\nreturn out;\n}`;
      return generateFunction<Variant>('row', source, this.bindings);
    }
    const calls: string[] = [];
    for (let first = 0; first < statements.length; first += MOST_STATEMENTS) {
      calls.push(
        callCode(
          this.bind('part', this.generate(statements.slice(first, first + MOST_STATEMENTS))),
        ),
      );
    }
    return this.generate(calls);
  }

  private bind(name: string, value: unknown): string {
    const numbered = `${name}${this.bindingCount++}`;
    this.bindings[numbered] = value;
    return numbered;
  }

  private call(computed: Computed): string {
    return callCode(this.variants.get(computed)!);
  }

  /** Makes sure of every variant before any runs, then applies the conditions. */
  private admission(): string[] {
    const fields = new Set(this.tables.flatMap((table) => table.fields));
    const refineKinds = [...fields]
      .filter((field) => !field.declared)
      .map((field) => {
        const refine = this.bind('refine', () => this.binder.types.refine(field));
        return `if (kinds[${field.slot}] >= ${Kind.OBJECT}) ${refine}();`;
      });
    const findVariants = [...this.variants.values()].map(
      (variant) => `if (typeof ${variant} !== 'function') return ${variant} ?? ${Status.UNBOUND};`,
    );
    const conditions = this.query.conditions.map((condition) => this.call(condition));
    return [...refineKinds, ...findVariants, ...conditions, ...this.indexChecks()];
  }

  /** In SQL, `name[1]` of a text is its first character. Reading it as NULL would be wrong. */
  private indexChecks(): string[] {
    const selected = this.query.items.flatMap((item) => (item.kind === 'field' ? [item.path] : []));
    const paths = [...selected, ...this.query.fields.map(({ path }) => path)];
    const indexed = paths.flatMap((path) =>
      path.flatMap((step, length): Step[][] =>
        typeof step === 'number' ? [path.slice(0, length)] : [],
      ),
    );
    return indexed.map((path) => {
      const reason = `${describePath(path)} is a text and not a list; substring() reads part of a text`;
      const status = this.binder.constants.statusFor(reason);
      return `if (kinds[${this.tree.field(path).slot}] === ${Kind.TEXT}) return ${status};`;
    });
  }

  private row(computedCode: (value: Computed) => string): string[] {
    const statements: string[] = [];
    let pending = '{';
    const flushPending = (): void => {
      if (pending) statements.push(writesCode(Buffer.from(pending)));
    };
    for (const item of this.query.items) {
      if (item.kind !== 'star') pending += `${JSON.stringify(item.name)}:`;
      flushPending();
      pending = item.kind === 'star' ? '' : ',';
      if (item.kind === 'star') statements.push(this.star(item));
      else if (item.kind === 'computed') statements.push(computedCode(item.value));
      else statements.push(`out = writeSlot(out, ${this.tree.field(item.path).slot});`);
    }
    const close = `out = closeWith(out, ${CHARACTERS.CLOSE_BRACE});`;
    return [...statements, pending ? writesCode(Buffer.from('}')) : close];
  }

  /** The record's members, less those excluded and those that another item replaces. */
  private star({ excluded }: Item & { kind: 'star' }): string {
    const replaced = this.query.items.flatMap((item) => (item.kind === 'star' ? [] : [item.name]));
    const dropped = new Level();
    for (const name of new Set([...excluded, ...replaced])) {
      dropped.add(name, { path: [name], slot: RECORD_SLOT, ignoresCase: excluded.includes(name) });
    }
    const keeps: KeyTest = (key, keyEnd) => findField(dropped, key, keyEnd) === undefined;
    const mayHaveDropped = [...excluded, ...replaced]
      .map((name) => `kinds[${this.slotNoticing(name)}] !== ${Kind.ABSENT}`)
      .join(' || ');
    const some = `writeMembers(out, starts[${RECORD_SLOT}], ${this.bind('keeps', keeps)})`;
    return `out = ${mayHaveDropped || false} ? ${some} : writeAllMembers(out);`;
  }

  /** A second spelling would stop the first from ignoring case, so the first is used if it can be. */
  private slotNoticing(name: string): number {
    for (const [step, field] of this.tree.root.fields) {
      if (field.ignoresCase && foldCase(String(step)) === foldCase(name)) return field.slot;
    }
    return this.tree.field([name]).slot;
  }
}
