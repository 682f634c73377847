import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';

interface FileSource {
  readonly size: number;
  stream(): AsyncIterable<Uint8Array>;
}

/** A file for the SDK to send. On Node 20, `fs.openAsBlob` misreads files of 4 GiB and more. */
export async function openFileSource(path: string): Promise<FileSource> {
  const { size } = await stat(path);
  return { size, stream: () => createReadStream(path, { highWaterMark: 2 ** 20 }) };
}
