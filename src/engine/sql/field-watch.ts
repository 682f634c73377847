import { nearestName } from '../../base/nearest.js';
import { readString } from '../batch/heap.js';
import type { FieldTree, Step } from '../codecs/json/fields.js';
import { Kind, RECORD_SLOT, slots } from '../codecs/json/slots.js';
import { describePath } from './syntax/references.js';

const { kinds, starts, ends } = slots;

// A field is reported when the input ends, or after this many records or this long without it.
const PATIENCE_RECORDS = 100_000;
const PATIENCE_MS = 10_000;
const SAMPLE_RECORDS = 16;
const LARGEST_SAMPLE = 64 * 1024;

function pathsIn(value: unknown, prefix: Step[] = []): string[] {
  if (typeof value !== 'object' || value === null || prefix.length >= 4) return [];
  const members = Array.isArray(value) ? value.slice(0, 1).entries() : Object.entries(value);
  return [...members].flatMap(([step, member]) => {
    const path = [...prefix, step];
    return [describePath(path), ...pathsIn(member, path)];
  });
}

/** Reports, once, each field that a query names and no record has had. */
export class FieldWatch {
  private unseen: { path: readonly Step[]; slot: number }[];
  private readonly samples: string[] = [];
  private records = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    tree: FieldTree,
    paths: readonly (readonly Step[])[],
    private readonly warn: (message: string) => void,
  ) {
    this.unseen = [...new Set(paths.map((path) => tree.field(path)))];
  }

  get isActive(): boolean {
    return this.unseen.length > 0;
  }

  /** Looks at the current record. */
  observe(): void {
    if (this.unseen.length === 0) return;
    if (this.unseen.some(({ slot }) => kinds[slot] !== Kind.ABSENT)) {
      this.unseen = this.unseen.filter(({ slot }) => kinds[slot] === Kind.ABSENT);
    }
    const [start, end] = [starts[RECORD_SLOT]!, ends[RECORD_SLOT]!];
    if (this.samples.length < SAMPLE_RECORDS && end - start <= LARGEST_SAMPLE) {
      this.samples.push(readString(start, end));
    }
    this.timer ??= setTimeout(() => this.report(), PATIENCE_MS).unref();
    if (++this.records === PATIENCE_RECORDS) this.report();
  }

  report(): void {
    clearTimeout(this.timer);
    if (this.records === 0 || this.unseen.length === 0) return;
    const known = new Set(this.samples.flatMap((sample) => pathsIn(JSON.parse(sample))));
    for (const { path } of this.unseen) {
      const name = describePath(path);
      const near = nearestName(name, known);
      const hint = near === undefined ? '' : ` Did you mean ${JSON.stringify(near)}?`;
      this.warn(`no record so far has the field ${JSON.stringify(name)}, so it is NULL.${hint}`);
    }
    this.unseen = [];
  }
}
