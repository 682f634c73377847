/** Numbers groups by their key's bytes, in open-addressed typed arrays. */
import { heap } from '../../batch/heap.js';

const { view } = heap;
const FIRST_CAPACITY = 64;

function grown(array: Int32Array, length: number): Int32Array<ArrayBuffer> {
  const larger = new Int32Array(length);
  larger.set(array);
  return larger;
}

export class GroupTable {
  count = 0;
  /** Pairs of a hash and a group's number plus one. At most half are in use. */
  private buckets = new Int32Array(FIRST_CAPACITY * 4);
  /** The keys, each padded with zeros to whole words. */
  private words = new Int32Array(FIRST_CAPACITY * 4);
  private firstWords = new Int32Array(FIRST_CAPACITY + 1);

  get keyBytes(): number {
    return this.firstWords[this.count]! * 4;
  }

  /** The group of the key at this span of the heap, which it pads. A new key gets `count`. */
  find(start: number, end: number, replaced = -1): number {
    view.setInt32(end, 0, true);
    let hash = 0;
    for (let p = start; p < end; p += 4) {
      hash = Math.imul(hash ^ view.getInt32(p, true), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    const { buckets } = this;
    const mask = buckets.length - 2;
    for (let bucket = (hash << 1) & mask; ; bucket = (bucket + 2) & mask) {
      const group = buckets[bucket + 1]! - 1;
      if (group < 0 || group === replaced) return this.insert(bucket, hash, start, end);
      if (buckets[bucket] === hash && this.hasKey(group, start, end)) return group;
    }
  }

  /** Gives a known key a new group. The old one keeps its key but is not found again. */
  renew(group: number, start: number, end: number): number {
    return this.find(start, end, group);
  }

  keyOf(group: number): Uint8Array {
    const [first, next] = [this.firstWords[group]!, this.firstWords[group + 1]!];
    return new Uint8Array(this.words.buffer, first * 4, (next - first) * 4);
  }

  private hasKey(group: number, start: number, end: number): boolean {
    const { words, firstWords } = this;
    let word = firstWords[group]!;
    if (firstWords[group + 1]! - word !== (end - start + 3) >> 2) return false;
    for (let p = start; p < end; p += 4) if (words[word++] !== view.getInt32(p, true)) return false;
    return true;
  }

  private insert(bucket: number, hash: number, start: number, end: number): number {
    const group = this.count++;
    let word = this.firstWords[group]!;
    const needed = word + ((end - start + 3) >> 2);
    if (needed > this.words.length) this.words = grown(this.words, needed * 2);
    for (let p = start; p < end; p += 4) this.words[word++] = view.getInt32(p, true);
    this.firstWords[group + 1] = word;
    this.buckets[bucket] = hash;
    this.buckets[bucket + 1] = group + 1;
    if (this.count * 4 >= this.buckets.length) this.grow();
    return group;
  }

  private grow(): void {
    const old = this.buckets;
    const buckets = (this.buckets = new Int32Array(old.length * 2));
    const mask = buckets.length - 2;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let bucket = (old[from]! << 1) & mask;
      while (buckets[bucket + 1] !== 0) bucket = (bucket + 2) & mask;
      buckets[bucket] = old[from]!;
      buckets[bucket + 1] = old[from + 1]!;
    }
    this.firstWords = grown(this.firstWords, buckets.length / 4 + 1);
  }
}
