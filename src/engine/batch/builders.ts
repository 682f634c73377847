import { type Batch, type Format, NEWLINE, type Span } from './batch.js';
import { releaseBuffer, takeBuffer } from './pool.js';

/** Below this length a loop is quicker than a call into the runtime. */
const SHORT_COPY = 48;

/** A growing run of bytes. */
export class ByteBuilder {
  bytes: Buffer = takeBuffer(0);
  length = 0;

  append(source: Uint8Array, start = 0, end = source.length): void {
    const size = end - start;
    this.reserve(size);
    const { bytes, length } = this;
    if (size < SHORT_COPY) {
      for (let index = 0; index < size; index++) bytes[length + index] = source[start + index]!;
    } else {
      bytes.set(size === source.length ? source : viewOf(source, start, end), length);
    }
    this.length += size;
  }

  appendByte(byte: number): void {
    this.reserve(1);
    this.bytes[this.length++] = byte;
  }

  /** The bytes so far, valid until the builder is next changed. */
  get content(): Buffer {
    return this.bytes.subarray(0, this.length);
  }

  /** Hands over the bytes and starts again. */
  take(): Buffer {
    const taken = this.content;
    this.bytes = takeBuffer(0);
    this.length = 0;
    return taken;
  }

  private reserve(size: number): void {
    if (this.length + size <= this.bytes.length) return;
    const larger = takeBuffer(Math.max(this.length + size, this.bytes.length * 2, 256));
    this.bytes.copy(larger, 0, 0, this.length);
    releaseBuffer(this.bytes);
    // A pooled buffer has more room than was asked for.
    const isWhole = larger.byteOffset === 0 && larger.buffer.byteLength > Buffer.poolSize;
    this.bytes = isWhole ? Buffer.from(larger.buffer) : larger;
  }
}

function viewOf(source: Uint8Array, start: number, end: number): Uint8Array {
  return new Uint8Array(source.buffer, source.byteOffset + start, end - start);
}

/** A growing list of 32-bit integers. */
export class IntegerList {
  values = new Int32Array(16);
  length = 0;

  push(value: number): void {
    if (this.length === this.values.length) {
      const larger = new Int32Array(this.length * 4);
      larger.set(this.values);
      this.values = larger;
    }
    this.values[this.length++] = value;
  }

  /** Hands over a copy of the values and starts again. */
  take(): Int32Array {
    const taken = this.values.slice(0, this.length);
    this.length = 0;
    return taken;
  }
}

/** Gathers messages, which may hold any bytes, into a batch. */
export class MessageBuilder {
  private readonly content = new ByteBuilder();
  private readonly ends = new IntegerList();
  private readonly origins = new IntegerList();

  get size(): number {
    return this.content.length;
  }

  add(source: Uint8Array, start = 0, end = source.length, origin?: Span): void {
    this.content.append(source, start, end);
    this.ends.push(this.content.length);
    this.content.appendByte(NEWLINE);
    if (!origin) return;
    this.origins.push(origin.start);
    this.origins.push(origin.end);
  }

  take(format: Format): Batch {
    const count = this.ends.length;
    const origins = this.origins.length > 0 ? this.origins.take() : undefined;
    return { format, bytes: this.content.take(), ends: this.ends.take(), count, origins };
  }
}

export function batchOfTexts(texts: readonly string[]): Batch {
  const messages = new MessageBuilder();
  for (const text of texts) messages.add(Buffer.from(text));
  const batch = messages.take('bytes');
  return texts.some((text) => text.includes('\n')) ? batch : { ...batch, ends: undefined };
}
