import type { ByteStream } from '../../contracts/operation.js';

/**
 * Where large content lives. A segment has a random id, is written once and never changes, so no
 * write can race with the removal of equal content.
 */
export interface SegmentStore {
  /** Resolves once the segment is durable. After a failure, the caller removes what is left. */
  write(id: string, bytes: ByteStream): Promise<void>;
  /** The bytes from `start` up to `end`. A chunk is valid only until the next is asked for. */
  read(id: string, start: number, end: number): ByteStream;
  /** Likewise for a whole segment that is read only to be checked, and so is not worth caching. */
  scan(id: string, size: number): ByteStream;
  /** Durable too. A segment that is already gone is no error. */
  remove(id: string): Promise<void>;
}
