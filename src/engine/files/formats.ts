import { OptionError } from '../components/definition.js';

export const FILE_FORMATS = ['json', 'csv', 'parquet'] as const;
export type FileFormat = (typeof FILE_FORMATS)[number];

const FORMATS_BY_EXTENSION: Readonly<Record<string, FileFormat>> = {
  json: 'json',
  jsonl: 'json',
  ndjson: 'json',
  csv: 'csv',
  tsv: 'csv',
  parquet: 'parquet',
};

export function isGzip(path: string): boolean {
  return /\.gz$/i.test(path);
}

export function formatOf(path: string): FileFormat | undefined {
  const extension = /\.([a-z]+)(\.gz)?$/i.exec(path)?.[1]?.toLowerCase() ?? '';
  return Object.hasOwn(FORMATS_BY_EXTENSION, extension)
    ? FORMATS_BY_EXTENSION[extension]
    : undefined;
}

export function requireFormat(given: FileFormat | undefined, path: string): FileFormat {
  const format = given ?? formatOf(path);
  if (format) return format;
  throw new OptionError(
    [],
    `the name ${path} does not tell its format; set format to json, csv or parquet`,
  );
}
