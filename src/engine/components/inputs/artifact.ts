import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { Type } from '@sinclair/typebox';
import { isAbort, messageOf } from '../../../base/errors.js';
import type { Download } from '../../../sdk/index.js';
import { followPrefix } from '../../files/follow.js';
import { FILE_FORMATS, type FileFormat, formatOf, requireFormat } from '../../files/formats.js';
import { readFile } from '../../files/read-file.js';
import { downloadRef, parseRef, RefOption, storeClient } from '../../files/store.js';
import { defineInput, type Feed, OptionError } from '../definition.js';
import { oneOf, options } from '../options.js';

async function readDownload(
  name: string,
  format: FileFormat,
  started: Promise<Download>,
  feed: Feed,
): Promise<void> {
  const { size, body } = await started.catch((error: unknown) => {
    throw isAbort(error)
      ? error
      : new Error(`Cannot read ${name}: ${messageOf(error)}`, { cause: error });
  });
  await readFile({ name, format, size, chunks: () => body }, feed, (share) => feed.progress(share));
}

export const artifactInput = defineInput({
  name: 'artifact',
  description: 'Reads a file from the store, or follows the files under a prefix.',
  schema: options({
    ref: {
      ...RefOption,
      description: '`ark://REPOSITORY/PATH`, which may end in `@sha256:HEX` to pin a revision.',
    },
    format: Type.Optional(oneOf(FILE_FORMATS, 'By default the extension decides.')),
    follow: Type.Optional(
      Type.Boolean({
        default: false,
        description: 'Take `ref` as a prefix, and read each new file under it once.',
      }),
    ),
  }),
  example: { ref: 'ark://releases/flights/2001.parquet' },
  create({ ref: text, format, follow = false }, surroundings) {
    const ref = parseRef(text, follow);
    if (follow && ref.sha256)
      throw new OptionError(['ref'], 'a prefix cannot be pinned to a digest');
    if (!follow) {
      const knownFormat = requireFormat(format, ref.path);
      const name = `ark://${ref.repository}/${ref.path}`;
      const read = async (feed: Feed, signal: AbortSignal): Promise<void> => {
        const client = await storeClient(surroundings, false);
        await readDownload(name, knownFormat, downloadRef(client, ref, signal), feed);
      };
      return { gives: 'rows', extent: 'bounded', read };
    }

    const id = createHash('sha256').update(text).digest('hex').slice(0, 16);
    const ledgerPath = join(surroundings.stateFolder, `followed-${id}.jsonl`);
    return {
      gives: 'rows',
      extent: 'endless',
      async read(feed, signal) {
        const client = await storeClient(surroundings, true);
        const { artifacts } = client.inRepository(ref.repository);
        await followPrefix(
          { client, ref, ledgerPath, feed, signal },
          async ({ path, artifactId }) => {
            const name = `ark://${ref.repository}/${path}`;
            const found = format ?? formatOf(path);
            // A file that has been begun is finished, even on a stop, so that none of it is read twice.
            if (found) await readDownload(name, found, artifacts.download(artifactId), feed);
            else surroundings.warn(`skipped ${name}: its name does not tell its format`);
            return found !== undefined;
          },
        );
      },
    };
  },
});
