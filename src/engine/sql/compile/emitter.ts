/** Collects the statements of one generated function. */
import { ByteBuilder } from '../../batch/builders.js';
import { heap, INPUT_START, LITERALS_START } from '../../batch/heap.js';
import { type Constant, NotCompilable, type SqlType } from './bound.js';

/** What a kernel returns in place of the end of its output. */
export const Status = {
  FILTERED: -1,
  /** Only DuckDB can give the exact result or error for this record. */
  DEFERRED: -2,
  /** No code has been compiled for this record's types yet. */
  UNBOUND: -3,
  /** From here down, each status stands for a reason to reject the record. */
  FIRST_FAILURE: -4,
} as const;

/** A value in generated code. Each part is a variable or a number, so it can be repeated. */
export class Value {
  constructor(
    readonly type: SqlType,
    /** The value itself, or the start of a span. */
    readonly code: string,
    readonly end: string | undefined,
    /** `true`, `false` or a variable. */
    readonly isNull: string,
    readonly constant?: Constant,
  ) {}

  /** The value as the arguments of a call: two for a span. */
  toString(): string {
    return this.end === undefined ? this.code : `${this.code}, ${this.end}`;
  }
}

export function isSpan(type: SqlType): boolean {
  return type.class === 'text' || type.class === 'list';
}

/** The texts that a query's kernels need in the heap, and the reasons for which they fail. */
export class Constants {
  private readonly texts = new ByteBuilder();
  private readonly starts = new Map<string, number>();
  private readonly reasons: string[] = [];

  spanOf(text: string): [start: number, end: number] {
    const size = Buffer.byteLength(text);
    if (!this.starts.has(text)) {
      if (this.texts.length + size > INPUT_START - 8) throw new NotCompilable('a very long text');
      this.starts.set(text, LITERALS_START + this.texts.length);
      this.texts.append(Buffer.from(text));
    }
    const start = this.starts.get(text)!;
    return [start, start + size];
  }

  load(): void {
    this.texts.bytes.copy(heap.buffer, LITERALS_START, 0, this.texts.length);
  }

  statusFor(reason: string): number {
    if (!this.reasons.includes(reason)) this.reasons.push(reason);
    return Status.FIRST_FAILURE - this.reasons.indexOf(reason);
  }

  reasonOf(status: number): string {
    return this.reasons[Status.FIRST_FAILURE - status]!;
  }
}

export class Emitter {
  readonly lines: string[] = [];
  /** Objects that the code refers to by name. */
  readonly bindings: Record<string, unknown> = {};
  private variables = 0;

  /** `sql` is the expression being compiled, which failures quote. */
  constructor(
    readonly constants: Constants,
    private readonly sql: string,
  ) {}

  add(statement: string): void {
    this.lines.push(statement);
  }

  newName(): string {
    return `v${this.variables++}`;
  }

  /** Declares a variable and returns its name. */
  declare(initial: string): string {
    const name = this.newName();
    this.add(`let ${name} = ${initial};`);
    return name;
  }

  bind(object: unknown): string {
    const name = this.newName();
    this.bindings[name] = object;
    return name;
  }

  deferIf(condition: string): void {
    this.add(`if (${condition}) return ${Status.DEFERRED};`);
  }

  failIf(condition: string, problem: string): void {
    this.add(`if (${condition}) return ${this.constants.statusFor(`${problem} in ${this.sql}`)};`);
  }

  /** Variables for a result that later statements fill in with `assign`. It starts as NULL. */
  declareResult(type: SqlType): Value {
    const code = this.declare(type.class === 'boolean' ? 'false' : '0');
    return new Value(
      type,
      code,
      isSpan(type) ? this.declare('0') : undefined,
      this.declare('true'),
    );
  }

  assign(result: Value, value: Value): void {
    this.add(`${result.isNull} = ${value.isNull};`);
    if (value.isNull === 'true') return;
    this.add(`${result.code} = ${value.code};`);
    if (result.end !== undefined) this.add(`${result.end} = ${value.end};`);
  }
}

export function nullValue(type: SqlType): Value {
  return new Value(type, '0', isSpan(type) ? '0' : undefined, 'true', null);
}
