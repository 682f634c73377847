import { whenAbandoned } from '../../base/http/api.js';
import type { Exchange } from '../../base/http/api.js';
import { declaredLength } from '../../base/http/body.js';
import { RequestFault } from '../../base/http/faults.js';
import type { ByteStream } from '../../contracts/operation.js';
import type { Content, Digest, Expected, Segment } from '../blobs/content.js';
import type { StoreContext } from '../context.js';
import { StoreError } from '../errors.js';
import type { Caller } from '../identity/caller.js';
import type { Release } from './admission.js';
import { MAX_PLAIN_BYTES } from './limits.js';

/** Other writers fill the disk too, so a long body looks at it again and again. */
const DISK_CHECK_BYTES = 4 * 2 ** 20;

export interface UploadCall {
  caller: Caller;
  body: ByteStream;
  exchange: Exchange;
}

/** The length of the body, if the request or its upload gives it. */
function lengthOf(exchange: Exchange, { size, maxSize = Infinity }: Expected): number | undefined {
  const length = declaredLength(exchange.incoming) ?? size;
  if (length === undefined) return undefined;
  if (length !== (size ?? length)) throw new StoreError('integrity_mismatch');
  if (length > maxSize) throw new StoreError('body_too_large');
  return length;
}

/** Gives `consume` the body under every limit on uploads: slot, rate, disk reserve and deadline. */
async function withinLimits<Result>(
  { transfers, space, settings }: StoreContext,
  { caller, body, exchange }: UploadCall,
  { slotKey, ...expected }: Expected & { slotKey?: string },
  consume: (body: ByteStream) => Promise<Result>,
): Promise<Result> {
  const { admission, bandwidth } = transfers.uploads;
  const length = lengthOf(exchange, expected) ?? 0;
  space.requireRoomFor(length);
  const enter = (): Promise<Release> =>
    admission.enter(caller.owner, whenAbandoned(exchange), slotKey);
  let release = length > MAX_PLAIN_BYTES ? await enter() : undefined;

  async function* watched(): ByteStream {
    const deadline = performance.now() + (settings.uploadDeadlineMs ?? Infinity);
    const { limited } = bandwidth;
    const chunks = limited ? bandwidth.pace(caller.owner, body, whenAbandoned(exchange)) : body;
    let received = 0;
    let nextDiskCheck = DISK_CHECK_BYTES;
    for await (const chunk of chunks) {
      if (performance.now() > deadline) throw new RequestFault('connection_lost');
      if (!limited) bandwidth.count(chunk.length);
      received += chunk.length;
      // A body of unknown length has only now turned out to be large.
      if (!release && length === 0 && received > MAX_PLAIN_BYTES) release = await enter();
      if (received >= nextDiskCheck) {
        space.requireRoomFor(DISK_CHECK_BYTES);
        nextDiskCheck += DISK_CHECK_BYTES;
      }
      yield chunk;
    }
  }

  try {
    return await consume(watched());
  } finally {
    release?.();
  }
}

/** Every route that takes in content starts here. What `use` does not publish is removed. */
export function receiveContent<Result>(
  context: StoreContext,
  call: UploadCall,
  declared: Omit<Expected, 'maxSize'>,
  use: (content: Content) => Promise<Result>,
): Promise<Result> {
  const expected = { ...declared, maxSize: context.settings.maxObjectBytes };
  return withinLimits(context, call, expected, (body) =>
    context.blobs.receive(body, expected, use),
  );
}

/** The same for a part. The parts of one upload share a slot. */
export function receivePart(
  context: StoreContext,
  call: UploadCall,
  { uploadId, ...expected }: Digest & { uploadId: string },
  use: (segment: Segment & Digest) => Promise<void>,
): Promise<void> {
  return withinLimits(context, call, { ...expected, slotKey: uploadId }, (body) =>
    context.blobs.receiveSegment(body, expected, use),
  );
}
