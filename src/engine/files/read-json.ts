import { KiB } from '../batch/batch.js';
import type { Feed } from '../components/definition.js';
import type { Chunks } from './chunks.js';
import { LineSplitter } from './line-splitter.js';
import { feedChunks } from './splitter.js';
import { ValueSplitter } from './value-splitter.js';

const OPENING_BYTES = 4 * KiB;
/** An array of objects, or a first line that holds only an opening bracket. */
const SPANS_LINES = /^\s*(\[\s*[{\]]|[[{][ \t\r]*\n)/;

/** Reads JSON lines, a JSON array, or indented objects. The first bytes tell which. */
export async function readJson(chunks: Chunks, name: string, feed: Feed): Promise<void> {
  const iterator = chunks[Symbol.asyncIterator]();
  try {
    let opening = Buffer.alloc(0);
    while (opening.length < OPENING_BYTES) {
      const next = await iterator.next();
      if (next.done) break;
      opening = Buffer.concat([opening, next.value]);
    }
    if (/^(\xff\xfe|\xfe\xff)/.test(opening.toString('latin1', 0, 2))) {
      throw new Error('the file is UTF-16; save it as UTF-8');
    }
    if (opening[0] === 0x1f && opening[1] === 0x8b) {
      throw new Error('the file is compressed with gzip; give it a name that ends in .gz');
    }
    if (opening.toString('utf8', 0, 3) === '\ufeff') opening = opening.subarray(3);

    const all = async function* (): Chunks {
      yield opening;
      yield* { [Symbol.asyncIterator]: () => iterator };
    };
    if (SPANS_LINES.test(opening.toString('latin1', 0, OPENING_BYTES))) {
      await feedChunks(all(), new ValueSplitter(), feed, { source: name, unit: 'record' });
    } else {
      await feedChunks(all(), new LineSplitter('json'), feed, { source: name, unit: 'line' });
    }
  } finally {
    await iterator.return?.();
  }
}
