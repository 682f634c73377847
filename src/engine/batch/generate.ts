/**
 * Turns generated source into a function. The source is made only of our own templates and
 * numbers: text from a query or a record enters as the numbers that `wordsOf` gives, or lies in
 * the heap, or is passed among the bindings.
 */
import { setFlagsFromString } from 'node:v8';
import { compileFunction } from 'node:vm';
import { heap } from './heap.js';

/**
 * The V8 of Node 20 spends a tenth of a second optimizing code that runs once a batch, and never
 * earns it back. With this it waits longer, which a kernel makes up in its first batch.
 */
export function optimizeOnlyKernels(): void {
  if (process.versions.v8.startsWith('11.')) setFlagsFromString('--interrupt-budget=1500000');
}

export function generateFunction<T>(name: string, source: string, bindings: object): T {
  const all = { ...heap, ...bindings };
  const used = [...new Set(source.match(/\w+/g))].filter((word) => Object.hasOwn(all, word));
  const body = `'use strict';\nconst { ${used.join(', ')} } = bindings;\nreturn ${source};`;
  return compileFunction(body, ['bindings'], { filename: `generated/${name}` })(all) as T;
}

interface Word {
  offset: number;
  value: number;
  /** The bytes of `value` that count: all four, except in a last, short word. */
  mask: number;
}

/** Text as little-endian 32-bit words. The last one overlaps its neighbour where it can. */
export function wordsOf(text: Uint8Array): Word[] {
  const padded = Buffer.concat([text, Buffer.alloc(4)]);
  if (text.length < 4) {
    return [{ offset: 0, value: padded.readInt32LE(0), mask: (1 << (8 * text.length)) - 1 }];
  }
  const words: Word[] = [];
  for (let next = 0; next < text.length; next += 4) {
    const offset = Math.min(next, text.length - 4);
    words.push({ offset, value: padded.readInt32LE(offset), mask: -1 });
  }
  return words;
}

/** An expression that is true when `text` lies at `position`. `firstWord` may hold its start. */
export function matchesCode(text: Uint8Array, position: string, firstWord?: string): string {
  const tests = wordsOf(text).map(({ offset, value, mask }) => {
    const load = `view.getInt32((${position} + ${offset}) | 0, true)`;
    const word = offset === 0 && firstWord ? firstWord : load;
    return mask === -1 ? `${word} === ${value}` : `(${word} & ${mask}) === ${value}`;
  });
  return tests.join(' && ');
}

/** Statements that write `text` at the variable `out` and move it on. */
export function writesCode(text: Uint8Array): string {
  const stores = wordsOf(text).map(
    ({ offset, value }) => `view.setInt32((out + ${offset}) | 0, ${value}, true);`,
  );
  return `${stores.join(' ')} out = (out + ${text.length}) | 0;`;
}
