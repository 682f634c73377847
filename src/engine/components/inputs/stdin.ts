import { createReadStream, fstatSync } from 'node:fs';
import { addAbortSignal } from 'node:stream';
import { BATCH_BYTES } from '../../batch/batch.js';
import { LineSplitter } from '../../files/line-splitter.js';
import { feedChunks } from '../../files/splitter.js';
import { defineInput } from '../definition.js';
import { options } from '../options.js';

export const stdinInput = defineInput({
  name: 'stdin',
  description: 'Reads a message from each line of standard input.',
  schema: options({}),
  example: {},
  takesCodec: true,
  create: () => ({
    gives: 'bytes',
    extent: 'finite',
    read(feed, signal) {
      // Node would read a redirected file in small pieces.
      const isFile = fstatSync(0).isFile();
      const stream = isFile
        ? createReadStream('', { fd: 0, highWaterMark: BATCH_BYTES })
        : process.stdin;
      const chunks = addAbortSignal(signal, stream);
      return feedChunks(chunks, new LineSplitter('bytes'), feed, { source: 'stdin', unit: 'line' });
    },
  }),
});
