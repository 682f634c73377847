/** The end of a stream. It takes each batch's outcome, in input order, to the outputs. */
import {
  type Batch,
  countMessages,
  type Position,
  type Rejection,
  type Sink,
} from '../batch/batch.js';
import { releaseBuffer } from '../batch/pool.js';
import type { InputRejection, Output, Source } from '../components/definition.js';
import type { Chain, Outcome } from './chain.js';
import { type DeadLetters, lettersOf } from './dead-letters.js';

export class Delivery {
  received = 0;
  written = 0;
  private readonly counted = new WeakMap<Source, number>();
  private rejections: Rejection[] = [];
  /** The bytes of the input's batch, which must outlive any result that shares them. */
  private inputBytes: Buffer | undefined;

  private readonly sink: Sink = {
    reject: (rejection) => this.rejections.push(rejection),
    emit: async (batch) => {
      const rejectedBefore = this.rejections.length;
      await this.output.write(batch, this.sink.reject);
      this.written += countMessages(batch) - (this.rejections.length - rejectedBefore);
      if (batch.bytes !== this.inputBytes) releaseBuffer(batch.bytes);
    },
  };

  /** `gathering` holds the stages that see the whole input, and those after them. */
  constructor(
    private readonly gathering: Chain,
    private readonly output: Output,
    readonly deadLetters: DeadLetters,
  ) {}

  async deliver(input: Batch, source: Source, outcome: Outcome): Promise<void> {
    const first = this.take(source, outcome.count);
    this.inputBytes = input.bytes;
    this.rejections = outcome.rejections;
    for (const batch of outcome.batches) {
      if (batch.origins === 'self') batch.position = first;
      await this.gathering.process(batch, this.sink, batch.bytes !== input.bytes);
    }
    if (this.rejections.length > 0)
      await this.deadLetters.write(lettersOf(this.rejections, input, first));
    releaseBuffer(input.bytes);
  }

  reject(letter: InputRejection, source: Source): Promise<void> {
    if (letter.position) this.received++;
    return this.deadLetters.write([
      { ...letter, position: letter.position ?? this.take(source, 1) },
    ]);
  }

  /** Resolves once the outputs have confirmed all that was delivered so far. */
  async confirmed(): Promise<void> {
    await Promise.all([this.output.confirmed?.(), this.deadLetters.output.confirmed?.()]);
  }

  async flush(): Promise<void> {
    this.inputBytes = undefined;
    this.rejections = [];
    await this.gathering.flush(this.sink);
    await this.deadLetters.write(lettersOf(this.rejections));
  }

  /** The position of the first of the next `count` messages from a source. */
  private take(source: Source, count: number): Position {
    const before = this.counted.get(source) ?? 0;
    this.counted.set(source, before + count);
    this.received += count;
    return { ...source, number: before + 1 };
  }
}
