import { ByteBuilder, IntegerList } from '../../batch/builders.js';
import { releaseBuffer } from '../../batch/pool.js';
import type { FlowColumn } from '../duckdb/flow.js';
import type { Lines } from '../duckdb/lines.js';

/** The lines of records that have the same types, numbered from 0. */
export class RowGroup {
  private readonly content = new ByteBuilder();
  private readonly ends = new IntegerList();
  private readonly templates = new IntegerList();
  private longest = 0;

  constructor(public columns: FlowColumn[]) {}

  get count(): number {
    return this.templates.length;
  }

  add(template: number, source: Uint8Array, start: number, end: number): void {
    this.content.append(source, start, end);
    this.ends.push(this.content.length);
    this.templates.push(template);
    this.longest = Math.max(this.longest, end - start);
  }

  templateOf(number: number): number {
    return this.templates.values[number]!;
  }

  /** All the lines, or those with the given numbers. */
  lines(numbers?: readonly number[]): Lines {
    const { content, longest } = this;
    if (!numbers) return { content: content.content, longest };
    const chosen = new ByteBuilder();
    const ends = this.ends.values;
    for (const number of numbers) chosen.append(content.bytes, ends[number - 1] ?? 0, ends[number]);
    return { content: chosen.content, longest };
  }

  release(): void {
    releaseBuffer(this.content.take());
  }
}
