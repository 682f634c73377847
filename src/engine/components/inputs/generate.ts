import { setTimeout as sleep } from 'node:timers/promises';
import { Type } from '@sinclair/typebox';
import { MAX_RECORD_BYTES, MiB } from '../../batch/batch.js';
import { batchOfTexts } from '../../batch/builders.js';
import { takeBuffer } from '../../batch/pool.js';
import { defineInput, OptionError, type Source } from '../definition.js';
import { duration, options, parseDuration } from '../options.js';

/** Timers cannot wait less, so shorter pauses are saved up. */
const SHORTEST_SLEEP_MS = 1;
const LONGEST_SLEEP_MS = 2 ** 31 - 1;

export const generateInput = defineInput({
  name: 'generate',
  description: 'Repeats one message.',
  schema: options({
    context: Type.String({ description: 'The message.' }),
    interval: duration('The pause between batches. `1ns` means none.'),
    batch_size: Type.Optional(
      Type.Integer({ minimum: 1, default: 1, description: 'Messages in a batch.' }),
    ),
    count: Type.Optional(
      Type.Integer({
        minimum: 0,
        description: 'End before the batch that would pass this many messages.',
      }),
    ),
  }),
  example: { context: '{"sensor":"t1","value":21.5}', interval: '1s', count: 10 },
  takesCodec: true,
  create({ context: message, interval, batch_size: batchSize = 1, count = Infinity }, { warn }) {
    if (Buffer.byteLength(message) * batchSize + batchSize > MAX_RECORD_BYTES) {
      throw new OptionError(
        ['batch_size'],
        `a batch would be larger than ${MAX_RECORD_BYTES / MiB} MiB`,
      );
    }
    const pauseMs = parseDuration(interval);
    return {
      gives: 'bytes',
      extent: count === Infinity ? 'endless' : 'finite',
      isRepeatable: true,
      async read(feed, signal) {
        if (count % batchSize > 0)
          warn(`generate sends whole batches, so not the last ${count % batchSize} messages`);
        const { bytes: template, ends } = batchOfTexts(
          Array.from({ length: batchSize }, () => message),
        );
        const source: Source = { source: 'generate', unit: 'record' };
        let owedMs = -pauseMs;
        for (let sent = 0; sent + batchSize <= count && !signal.aborted; sent += batchSize) {
          for (owedMs += pauseMs; owedMs >= SHORTEST_SLEEP_MS;) {
            const sleepMs = Math.min(Math.floor(owedMs), LONGEST_SLEEP_MS);
            await sleep(sleepMs, undefined, { signal });
            owedMs -= sleepMs;
          }
          const bytes = takeBuffer(template.length);
          bytes.set(template);
          await feed.push({ format: 'bytes', bytes, ends, count: batchSize }, source);
        }
      },
    };
  },
});
