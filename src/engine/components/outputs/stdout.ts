import { isUtf8 } from 'node:buffer';
import { Type } from '@sinclair/typebox';
import { hasErrorCode } from '../../../base/errors.js';
import { type Batch, forEachMessage } from '../../batch/batch.js';
import { ByteBuilder } from '../../batch/builders.js';
import { defineOutput } from '../definition.js';
import { options } from '../options.js';

function withoutNewlines(batch: Batch): Buffer {
  const joined = new ByteBuilder();
  forEachMessage(batch, (start, end) => joined.append(batch.bytes, start, end));
  return joined.take();
}

function print(content: Buffer | string): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(content, (error) => {
      if (!error) resolve();
      else reject(hasErrorCode(error, 'EPIPE') ? new Error('Standard output was closed.') : error);
    });
  });
}

/** A failed write is reported to its callback. Without a listener it would also end the process. */
function ignore(): void {}

export const stdoutOutput = defineOutput({
  name: 'stdout',
  description: 'Prints each message, or each row as JSON. Bytes that are not UTF-8 are replaced.',
  schema: options({
    append_newline: Type.Optional(
      Type.Boolean({ default: true, description: 'End each message with a newline.' }),
    ),
  }),
  example: {},
  takesCodec: true,
  create: ({ append_newline = true }) => ({
    takes: 'payloads',
    usesStdout: true,
    open() {
      process.stdout.off('error', ignore).on('error', ignore);
      return Promise.resolve();
    },
    async write(batch) {
      const content = append_newline ? batch.bytes : withoutNewlines(batch);
      const isText = batch.format === 'rows' || isUtf8(content);
      if (content.length > 0) await print(isText ? content : content.toString());
    },
  }),
});
