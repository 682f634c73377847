import type { Batch } from '../batch/batch.js';
import { MessageBuilder } from '../batch/builders.js';
import { CHARACTERS } from '../codecs/json/characters.js';
import type { InputRejection } from '../components/definition.js';
import { PartialRecord, type Splitter } from './splitter.js';

const { NEWLINE, SPACE, QUOTE, COMMA, BACKSLASH } = CHARACTERS;
const { OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET } = CHARACTERS;

/**
 * Makes a message of each item of a JSON array, or of each of a series of indented objects. It
 * only matches brackets: the decoder checks each message, so a bad item spoils no other.
 */
export class ValueSplitter implements Splitter {
  private readonly partial = new PartialRecord();
  private readonly messages = new MessageBuilder();
  private isInArray = false;
  private isInValue = false;
  private isInString = false;
  private isEscaped = false;
  private depth = 0;

  *take(chunk: Buffer): Iterable<Batch | InputRejection> {
    const { partial, messages } = this;
    for (let p = 0; p < chunk.length;) {
      const start = this.isInValue ? p : this.findStart(chunk, p);
      p = this.findEnd(chunk, start);
      if (!this.isInValue && partial.size === 0) {
        if (p > start) messages.add(chunk, start, p);
        continue;
      }
      partial.add(chunk, start, p);
      if (this.isInValue) break;
      if (partial.isOversize) yield partial.refuse();
      else messages.add(partial.take());
    }
    if (messages.size > 0) yield messages.take('json');
  }

  *end(): Iterable<Batch | InputRejection> {
    if (this.isInArray)
      throw new Error('the file ends inside its JSON array, so it may be cut short');
    if (this.partial.isOversize) return yield this.partial.refuse();
    if (this.partial.size === 0) return;
    this.messages.add(this.partial.take());
    yield this.messages.take('json');
  }

  private findStart(chunk: Buffer, from: number): number {
    for (let p = from; p < chunk.length; p++) {
      const byte = chunk[p]!;
      if (byte <= SPACE || byte === COMMA) continue;
      if (byte === (this.isInArray ? CLOSE_BRACKET : OPEN_BRACKET)) {
        this.isInArray = !this.isInArray;
        continue;
      }
      this.isInValue = true;
      return p;
    }
    return chunk.length;
  }

  /** The end of the current value, or of the chunk if the value goes on. */
  private findEnd(chunk: Buffer, from: number): number {
    let { depth } = this;
    let p = this.isInString ? this.skipString(chunk, from) : from;
    while (p < chunk.length) {
      const byte = chunk[p++]!;
      if (byte === QUOTE) {
        p = this.skipString(chunk, p);
      } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
        depth++;
      } else if (depth > 0) {
        if ((byte === CLOSE_BRACE || byte === CLOSE_BRACKET) && --depth === 0)
          return this.endValue(p);
      } else if (byte === COMMA || byte === NEWLINE || (byte === CLOSE_BRACKET && this.isInArray)) {
        return this.endValue(p - 1);
      }
    }
    this.depth = depth;
    return chunk.length;
  }

  private endValue(end: number): number {
    this.isInValue = false;
    this.depth = 0;
    return end;
  }

  /** A string cannot hold a newline, so one that was left open ends there. */
  private skipString(chunk: Buffer, from: number): number {
    let p = this.isEscaped ? from + 1 : from;
    for (; p < chunk.length; p++) {
      const byte = chunk[p];
      if (byte === BACKSLASH) p++;
      if (byte !== QUOTE && byte !== NEWLINE) continue;
      this.isInString = this.isEscaped = false;
      return p + 1;
    }
    this.isInString = true;
    this.isEscaped = p > chunk.length;
    return chunk.length;
  }
}
