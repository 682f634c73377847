// Reads and writes large files while the caller hashes, sends or receives.
import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import type { FileHandle } from 'node:fs/promises';
import type { ByteStream } from '../contracts/operation.js';
import { Appender, inBackground, openDirect } from './appender.js';
import { returnPair, takePair } from './buffer-pairs.js';

/** One buffer is filled while the other is in use, so a chunk is valid only until the next is asked for. */
async function* readAhead(
  file: FileHandle,
  size: number,
  readInto: (buffer: Buffer, done: number) => Promise<{ bytesRead: number }>,
): ByteStream {
  const pair = takePair(size);
  let [current, spare] = pair;
  let finished = false;
  try {
    let reading = inBackground(readInto(current, 0));
    for (let done = 0; done < size; [current, spare] = [spare, current]) {
      const { bytesRead } = await reading;
      if (bytesRead === 0 && size === Infinity) break;
      if (bytesRead === 0) throw new Error('The file is shorter than it should be.');
      done += bytesRead;
      if (done < size) reading = inBackground(readInto(spare, done));
      yield current.subarray(0, bytesRead);
    }
    finished = true;
  } finally {
    returnPair(pair, finished);
    await file.close();
  }
}

/** The bytes from `start` up to `end`. A chunk is valid only until the next is asked for. */
export async function* readRange(path: string, start: number, end: number): ByteStream {
  const file = await open(path, 'r');
  yield* readAhead(file, end - start, (buffer, done) =>
    file.read(buffer, 0, Math.min(buffer.length, end - start - done), start + done),
  );
}

function readOn(file: FileHandle, size: number): ByteStream {
  return readAhead(file, size, (buffer) => file.read(buffer, 0, buffer.length, null));
}

/** Likewise for all of a file or a pipe. */
export async function* readToEnd(path: string): ByteStream {
  yield* readOn(await open(path, 'r'), Infinity);
}

/** Likewise for all of a file that is not in the page cache, and is not worth putting there. */
export async function* readOnce(path: string, size: number): ByteStream {
  yield* readOn((await openDirect(path, constants.O_RDONLY)) ?? (await open(path, 'r')), size);
}

/** Appends to `file`, which is `path`, and syncs it. Receiving and writing overlap. */
export async function appendAndSync(
  file: FileHandle,
  path: string,
  bytes: ByteStream,
): Promise<void> {
  const appender = new Appender(file, path);
  try {
    for await (const chunk of bytes) await appender.append(chunk);
    await appender.finish();
    await file.datasync();
  } finally {
    await appender.close();
  }
}
