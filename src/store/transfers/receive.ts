import type { Exchange } from '../../base/http/api.js';
import { declaredLength } from '../../base/http/body.js';
import type { ByteStream } from '../../contracts/operation.js';
import type { Content, Expected } from '../blobs/content.js';
import type { StoreContext } from '../context.js';
import { StoreError } from '../errors.js';
import type { Caller } from '../identity/caller.js';

export interface UploadCall {
  caller: Caller;
  body: ByteStream;
  exchange: Exchange;
}

/** Every route that takes in content starts here. What `use` does not publish is removed. */
export async function receiveContent<Result>(
  { blobs, settings }: StoreContext,
  { body, exchange }: UploadCall,
  expected: Omit<Expected, 'maxSize'>,
  use: (content: Content) => Promise<Result>,
): Promise<Result> {
  const maxSize = settings.maxObjectBytes;
  const length = declaredLength(exchange.incoming);
  if (length !== undefined) {
    if (length !== (expected.size ?? length)) throw new StoreError('integrity_mismatch');
    if (length > maxSize) throw new StoreError('body_too_large');
  }
  return blobs.receive(body, { ...expected, maxSize }, use);
}
