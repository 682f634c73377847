import type { Exchange } from '../../base/http/api.js';
import { declaredLength } from '../../base/http/body.js';
import type { ByteStream } from '../../contracts/operation.js';
import type { Content, Digest, Expected, Segment } from '../blobs/content.js';
import type { StoreContext } from '../context.js';
import { StoreError } from '../errors.js';
import type { Caller } from '../identity/caller.js';

export interface UploadCall {
  caller: Caller;
  body: ByteStream;
  exchange: Exchange;
}

function checkLength({ exchange }: UploadCall, { size, maxSize = Infinity }: Expected): void {
  const length = declaredLength(exchange.incoming);
  if (length === undefined) return;
  if (length !== (size ?? length)) throw new StoreError('integrity_mismatch');
  if (length > maxSize) throw new StoreError('body_too_large');
}

/** Every route that takes in content starts here. What `use` does not publish is removed. */
export async function receiveContent<Result>(
  { blobs, settings }: StoreContext,
  call: UploadCall,
  declared: Omit<Expected, 'maxSize'>,
  use: (content: Content) => Promise<Result>,
): Promise<Result> {
  const expected = { ...declared, maxSize: settings.maxObjectBytes };
  checkLength(call, expected);
  return blobs.receive(call.body, expected, use);
}

/** The same for one part of an upload. */
export async function receivePart(
  { blobs }: StoreContext,
  call: UploadCall,
  expected: Digest,
  use: (segment: Segment & Digest) => Promise<void>,
): Promise<void> {
  checkLength(call, expected);
  return blobs.receiveSegment(call.body, expected, use);
}
