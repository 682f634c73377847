import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Background } from '../../base/background.js';
import { countShortLived } from '../../base/heap.js';
import type { ByteStream } from '../../contracts/operation.js';
import { prepare } from '../database.js';
import type { StoreDatabase, Tx } from '../database.js';
import { Verifier } from './content.js';
import type { Content, Digest, Expected, Segment } from './content.js';
import type { SegmentStore } from './segments.js';
import { countBlob } from './space.js';

/** Up to this size a row is quicker than a file, to write and to read. */
const MAX_INLINE_BYTES = 64 * 1024;
const CACHE_BYTES = 24 * 2 ** 20;
/** A full cache takes one miss in so many: what is hot gets in soon, and a scan displaces little. */
const MISSES_PER_ADMISSION = 16;
const CACHE_ENTRY_OVERHEAD = 400;

const insertBlob = prepare((db, blob: Digest & { bytes: Uint8Array | null }) =>
  db
    .insertInto('blobs')
    .values({ sha256: blob.sha256, size: blob.size, bytes: blob.bytes })
    .onConflict((conflict) => conflict.doNothing())
    .returning('size'),
);

const insertSegment = prepare(
  (db, { sha256, start, size, id }: Digest & Segment & { start: number }) =>
    db.insertInto('blobSegments').values({ sha256, start, size, id }),
);

const markLoose = prepare((db, { id }: { id: string }) =>
  db
    .insertInto('looseSegments')
    .values({ id })
    .onConflict((conflict) => conflict.doNothing()),
);

const unmarkLoose = prepare((db, { id }: { id: string }) =>
  db.deleteFrom('looseSegments').where('id', '=', id),
);

const selectLoose = prepare((db, { id }: { id: string }) =>
  db.selectFrom('looseSegments').select('id').where('id', '=', id),
);

const selectBytes = prepare((db, { sha256 }: { sha256: string }) =>
  db.selectFrom('blobs').select('bytes').where('sha256', '=', sha256),
);

const selectSegmentAt = prepare((db, { sha256, offset }: { sha256: string; offset: number }) =>
  db
    .selectFrom('blobSegments')
    .select(['id', 'start', 'size'])
    .where('sha256', '=', sha256)
    .where('start', '<=', offset)
    .orderBy('start', 'desc')
    .limit(1),
);

/** Content by digest. It knows nothing of repositories: check rights on an artifact first. */
export class Blobs {
  /** A digest's bytes never change, so nothing here is ever out of date. */
  readonly #cache = new LRUCache<string, Uint8Array>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (bytes) => bytes.length + CACHE_ENTRY_OVERHEAD,
  });
  #misses = 0;

  constructor(
    private readonly database: StoreDatabase,
    private readonly segments: SegmentStore,
    private readonly background: Background,
  ) {}

  /** Removes what an earlier process left unfinished. Call it before any transfer starts. */
  async recover(): Promise<void> {
    await this.#removeLoose(
      await this.database.read.selectFrom('looseSegments').select('id').execute(),
    );
  }

  /** Takes in and verifies `body`, then calls `use`. What `use` does not keep is removed. */
  async receive<Result>(
    body: ByteStream,
    expected: Expected,
    use: (content: Content) => Promise<Result>,
  ): Promise<Result> {
    const verifier = new Verifier(expected);
    const chunks = body[Symbol.asyncIterator]();
    const head: Uint8Array[] = [];
    try {
      while (verifier.size <= MAX_INLINE_BYTES) {
        const { done, value } = await chunks.next();
        if (done) return await use({ ...verifier.finish(), bytes: Buffer.concat(head) });
        head.push(verifier.add(value));
      }
      const whole = async function* (): ByteStream {
        yield* head;
        for (let step = await chunks.next(); !step.done; step = await chunks.next()) {
          yield verifier.add(step.value);
        }
      };
      return await this.#withSegment(whole(), (id) =>
        use({ ...verifier.finish(), segments: [{ id, size: verifier.size }] }),
      );
    } finally {
      await chunks.return?.();
    }
  }

  /** As `receive`, for a piece of a blob to be. The segment is removed unless `use` holds it. */
  receiveSegment<Result>(
    body: ByteStream,
    expected: Expected,
    use: (segment: Segment & Digest) => Promise<Result>,
  ): Promise<Result> {
    const verifier = new Verifier(expected);
    const verified = async function* (): ByteStream {
      for await (const chunk of body) yield verifier.add(chunk);
    };
    return this.#withSegment(verified(), (id) => use({ id, ...verifier.finish() }));
  }

  /** Says that a row of this write names the segment. */
  hold(tx: Tx, segment: Segment): void {
    tx.defer(unmarkLoose, segment);
  }

  /** Says that nothing names the segments any more. They are removed soon after the commit. */
  drop(tx: Tx, segments: readonly Segment[]): void {
    for (const segment of segments) tx.defer(markLoose, segment);
    tx.afterCommit(() => this.background.run('removing files', () => this.#removeLoose(segments)));
  }

  /** Makes content a blob. If the digest is already stored, the new segments are dropped. */
  async keep(tx: Tx, content: Content): Promise<void> {
    const { sha256, size } = content;
    countBlob(tx, content);
    if ('bytes' in content) return tx.defer(insertBlob, content);

    const isNew = await tx.first(insertBlob, { sha256, size, bytes: null });
    if (!isNew) return this.drop(tx, content.segments);
    let start = 0;
    for (const segment of content.segments) {
      this.hold(tx, segment);
      tx.defer(insertSegment, { ...segment, sha256, start });
      start += segment.size;
    }
  }

  scanSegment({ id, size }: Segment): ByteStream {
    return this.segments.scan(id, size);
  }

  /** The bytes from `start` up to `end`: at once if small, otherwise as `SegmentStore.read` does. */
  async read({ sha256, size }: Digest, start = 0, end = size): Promise<Uint8Array | ByteStream> {
    if (size <= MAX_INLINE_BYTES) {
      const bytes = this.#cache.get(sha256) ?? (await this.#loadInline(sha256));
      if (bytes) return end - start === size ? bytes : bytes.subarray(start, end);
    }
    return this.#readSegments(sha256, start, end);
  }

  async #loadInline(sha256: string): Promise<Uint8Array | undefined> {
    const row = await this.database.read.first(selectBytes, { sha256 });
    if (!row?.bytes) return undefined;
    const hasRoom = this.#cache.calculatedSize < CACHE_BYTES - MAX_INLINE_BYTES;
    if (hasRoom || ++this.#misses % MISSES_PER_ADMISSION === 0) this.#cache.set(sha256, row.bytes);
    else countShortLived(row.bytes);
    return row.bytes;
  }

  async *#readSegments(sha256: string, start: number, end: number): ByteStream {
    for (let offset = start; offset < end;) {
      const segment = await this.database.read.first(selectSegmentAt, { sha256, offset });
      const stop = segment ? Math.min(end, segment.start + segment.size) : offset;
      if (!segment || stop <= offset) throw new Error(`Blob ${sha256} lacks byte ${offset}.`);
      yield* this.segments.read(segment.id, offset - segment.start, stop - segment.start);
      offset = stop;
    }
  }

  /** The segment is on record as loose before it exists, so that no crash can orphan it. */
  async #withSegment<Result>(
    bytes: ByteStream,
    use: (id: string) => Promise<Result>,
  ): Promise<Result> {
    const segment = { id: randomUUID() };
    await this.database.write((tx) => tx.defer(markLoose, segment));
    try {
      await this.segments.write(segment.id, bytes);
      return await use(segment.id);
    } finally {
      await this.#removeLoose(await this.database.read.all(selectLoose, segment));
    }
  }

  async #removeLoose(loose: readonly { id: string }[]): Promise<void> {
    if (loose.length === 0) return;
    for (const { id } of loose) await this.segments.remove(id);
    await this.database.write((tx) => loose.forEach((segment) => tx.defer(unmarkLoose, segment)));
  }
}
