import { messageOf } from '../../../base/errors.js';
import { openFileSource } from '../../../base/file-source.js';
import type { ArkvoryClient } from '../../../sdk/index.js';
import { newScratchPath } from '../../batch/scratch.js';
import { FileOptions, ParcelOutput } from '../../files/parcel-output.js';
import { parseRef, RefOption, storeClient } from '../../files/store.js';
import { defineOutput, OptionError } from '../definition.js';
import { options } from '../options.js';

export const artifactOutput = defineOutput({
  name: 'artifact',
  description: 'Publishes JSON lines, CSV or Parquet at a path in the store, once it is complete.',
  schema: options({ ref: RefOption, ...FileOptions.properties }),
  example: { ref: 'ark://releases/reports/delays.csv' },
  takesCodec: true,
  create(config, context) {
    const { repository, sha256 } = parseRef(config.ref);
    if (sha256) throw new OptionError(['ref'], 'an output cannot be pinned to a digest');
    const { signal } = context;
    let client: ArkvoryClient;
    const explain = (error: unknown): never => {
      throw new Error(`Cannot publish ${config.ref}: ${messageOf(error)}`, { cause: error });
    };
    const destination = {
      name: config.ref,
      async open(): Promise<void> {
        client = await storeClient(context, context.extent === 'endless');
        // A wrong address or key should show before the work is done, not after.
        await client.identity.me({ signal }).catch(explain);
      },
      newDraftPath: () => newScratchPath('out'),
      async publish(draftPath: string, ref: string): Promise<void> {
        const source = await openFileSource(draftPath);
        await client.raw.put(repository, parseRef(ref).path, source, { signal }).catch(explain);
      },
    };
    return new ParcelOutput(destination, config, context);
  },
});
