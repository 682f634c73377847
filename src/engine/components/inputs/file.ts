import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { Type } from '@sinclair/typebox';
import { readToEnd } from '../../../base/file-streams.js';
import { FILE_FORMATS, requireFormat } from '../../files/formats.js';
import { readFile } from '../../files/read-file.js';
import { defineInput, OptionError } from '../definition.js';
import { oneOf, options, unsupported } from '../options.js';

const Path = Type.String({
  minLength: 1,
  description: 'A file or a glob. A name ending in `.gz` is decompressed.',
});

async function matchingFiles(pattern: string): Promise<string[]> {
  if (existsSync(pattern)) return [pattern];
  const { glob, isDynamicPattern } = await import('tinyglobby');
  if (!isDynamicPattern(pattern)) throw new Error(`There is no file ${pattern}.`);
  const paths = await glob(pattern, {
    absolute: pattern.startsWith('/'),
    expandDirectories: false,
  });
  if (paths.length === 0) throw new Error(`No file matches ${pattern}.`);
  return paths.sort();
}

export const fileInput = defineInput({
  name: 'file',
  description: 'Reads JSON lines, a JSON array, CSV or Parquet once, and ends.',
  schema: options({
    path: Type.Optional(Path),
    format: Type.Optional(oneOf(FILE_FORMATS, 'By default the extension decides.')),
    input_type: Type.Optional(
      options(
        {
          type: oneOf(FILE_FORMATS, 'The format.'),
          path: Path,
          store: Type.Optional(
            unsupported('Arkline reads only local files here; see the artifact input'),
          ),
        },
        "ArkFlow's way to give `format` and `path`.",
      ),
    ),
    query: Type.Optional(
      options(
        {
          query: Type.String({ description: 'One SELECT.' }),
          table: Type.Optional(Type.String({ default: 'flow' })),
        },
        'A query that runs before the processors.',
      ),
    ),
    ballista: Type.Optional(unsupported('Arkline runs queries itself')),
  }),
  example: { path: 'readings/*.jsonl.gz' },
  create({ path: shortPath, format: shortFormat, input_type, query }) {
    const pattern = input_type?.path ?? shortPath;
    if (pattern === undefined || (input_type && (shortPath ?? shortFormat))) {
      throw new OptionError([], 'give either path, or input_type with a type and a path');
    }
    const format = requireFormat(input_type?.type ?? shortFormat, pattern);
    return {
      gives: 'rows',
      extent: 'bounded',
      prelude: query && [{ type: 'sql', query: query.query, table_name: query.table }],
      async read(feed) {
        const paths = await matchingFiles(pattern);
        const sizes = [];
        for (const path of paths) sizes.push((await stat(path)).size);
        const total = sizes.reduce((sum, size) => sum + size, 0);
        let done = 0;
        for (const [index, path] of paths.entries()) {
          const size = sizes[index]!;
          const file = { name: path, format, size, path, chunks: () => readToEnd(path) };
          await readFile(file, feed, (share) => feed.progress((done + share * size) / total));
          done += size;
        }
      },
    };
  },
});
