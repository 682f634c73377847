import { constants, statSync } from 'node:fs';
import { access, chmod, open, realpath, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Type } from '@sinclair/typebox';
import { ensureDirectory, renameDurably, temporaryPathBeside } from '../../../base/durable.js';
import { AppendOutput } from '../../files/append-output.js';
import {
  type Destination,
  FileOptions,
  outputFormat,
  ParcelOutput,
} from '../../files/parcel-output.js';
import { defineOutput, OptionError } from '../definition.js';
import { options } from '../options.js';

function fileDestination(path: string): Destination {
  let target = path;
  return {
    name: path,
    async open() {
      await ensureDirectory(dirname(path));
      // Replacing a link would leave the file that it points to as it was.
      target = await realpath(path).catch(() => path);
      await access(dirname(target), constants.W_OK);
    },
    newDraftPath: () => temporaryPathBeside(target),
    async publish(draftPath, name) {
      const finalPath = name === path ? target : name;
      const replaced = await stat(finalPath).catch(() => undefined);
      if (replaced) await chmod(draftPath, replaced.mode);
      const draft = await open(draftPath, 'r+');
      await draft.datasync().finally(() => draft.close());
      await renameDurably(draftPath, finalPath);
    },
  };
}

export const fileOutput = defineOutput({
  name: 'file',
  description:
    'Writes JSON lines, CSV or Parquet. A file is replaced only when its new content is complete.',
  schema: options({
    path: Type.String({
      minLength: 1,
      description: 'Missing folders are made. A name ending in `.gz` is compressed.',
    }),
    ...FileOptions.properties,
    append: Type.Optional(
      Type.Boolean({
        description:
          'Add JSON lines to the file as they come. Default: unless the input is bounded.',
      }),
    ),
  }),
  example: { path: 'out/readings.parquet' },
  takesCodec: true,
  create(config, context) {
    const { path, append, rolling } = config;
    const canAppend = outputFormat(config, path) === 'json' && !rolling;
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing?.isDirectory() || path.endsWith('/'))
      throw new OptionError(['path'], `${path} is a folder`);
    // A device or a pipe, such as /dev/null, must be written to and never replaced.
    const isSpecial = existing !== undefined && !existing.isFile();
    if (!canAppend && (append || isSpecial)) {
      throw new OptionError(
        [append ? 'append' : 'path'],
        'only JSON lines without rolling can be appended',
      );
    }
    const appends = isSpecial || (canAppend && (append ?? context.extent !== 'bounded'));
    return appends
      ? new AppendOutput(path)
      : new ParcelOutput(fileDestination(path), config, context);
  },
});
