/** Keeps each record that cannot go on, byte for byte, with its reason and position. */
import { isUtf8 } from 'node:buffer';
import { type Batch, BATCH_BYTES, NEWLINE, type Position, type Rejection } from '../batch/batch.js';
import type { InputRejection, Output } from '../components/definition.js';
import { asBuffer } from '../files/splitter.js';

const LETTER_VERSION = 1;
const MOST_LOGGED = 10;
const RETURN = 0x0d;

export function describePosition(position: Position | undefined): string {
  return position ? `${position.source}, ${position.unit} ${position.number}` : 'a derived row';
}

/** Cuts rejected spans out of the input's batch, whose first message lay at `first`. */
export function lettersOf(
  rejections: readonly Rejection[],
  batch?: Batch,
  first?: Position,
): InputRejection[] {
  const startOf = ({ record }: Rejection): number => ('start' in record ? record.start : Infinity);
  let index = 0;
  let messageEnd = -1;
  return rejections
    .toSorted((a, b) => startOf(a) - startOf(b) || 0)
    .map((rejection) => {
      const { record } = rejection;
      if (!('start' in record)) return { ...rejection, record };
      const { bytes, ends } = batch!;
      const endOfMessage = (): number =>
        ends ? ends[index]! : bytes.indexOf(NEWLINE, messageEnd + 1);
      if (messageEnd < 0) messageEnd = endOfMessage();
      while (messageEnd < record.start) {
        index++;
        messageEnd = endOfMessage();
      }
      const endsInCrLf = first!.unit === 'line' && bytes[record.end - 1] === RETURN;
      const content = bytes.subarray(record.start, endsInCrLf ? record.end - 1 : record.end);
      return {
        ...rejection,
        record: content,
        position: { ...first!, number: first!.number + index },
      };
    });
}

export class DeadLetters {
  count = 0;

  constructor(
    private readonly streamId: string,
    readonly output: Output,
    private readonly warn: (message: string) => void,
  ) {}

  async write(letters: readonly InputRejection[]): Promise<void> {
    if (letters.length === 0) return;
    const time = new Date().toISOString();
    for (const { position, reason } of letters.slice(0, Math.max(MOST_LOGGED - this.count, 0))) {
      this.warn(`dead letter from ${describePosition(position)}: ${reason}`);
    }
    if (this.count <= MOST_LOGGED && this.count + letters.length > MOST_LOGGED) {
      this.warn('further dead letters are kept and counted, but not logged');
    }
    this.count += letters.length;
    let lines = '';
    for (const [index, letter] of letters.entries()) {
      lines += `${this.envelope(letter, time)}\n`;
      if (lines.length < BATCH_BYTES && index < letters.length - 1) continue;
      await this.output.write({ format: 'rows', bytes: Buffer.from(lines) }, ({ reason }) => {
        throw new Error(`The error output refused a dead letter: ${reason}`);
      });
      lines = '';
    }
  }

  private envelope({ record, reason, position, fullSize }: InputRejection, time: string): string {
    const bytes = asBuffer(record);
    return JSON.stringify({
      version: LETTER_VERSION,
      time,
      stream: this.streamId,
      reason,
      ...(position && { source: position.source, [`${position.unit}_number`]: position.number }),
      ...(isUtf8(bytes)
        ? { record: bytes.toString() }
        : { record_base64: bytes.toString('base64') }),
      full_size: fullSize,
    });
  }
}
