/** All that `arkline run` tells a person: log lines and, on a terminal, a bar for each stream. */
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { MultiBar, SingleBar } from 'cli-progress';
import type { PipelineConfig } from '../../engine/config/schema.js';
import type { Stream } from '../../engine/streams/stream.js';
import { printable } from '../repo/output.js';

const LEVELS = ['trace', 'debug', 'info', 'warn', 'error'] as const;
type Level = (typeof LEVELS)[number];
const LABELS: Partial<Record<Level, string>> = { warn: 'warning: ', error: 'error: ' };
const REDRAW_MS = 100;
const BAR_STEPS = 1000;

export class Reporter {
  private bars: MultiBar | undefined;
  private readonly barsByStream = new Map<Stream, SingleBar>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly logging: NonNullable<PipelineConfig['logging']> = {}) {}

  log(level: Level, stream: string, message: string): void {
    const { level: least = 'info', format, file_path: path } = this.logging;
    if (LEVELS.indexOf(level) < LEVELS.indexOf(least)) return;
    const line =
      format === 'json'
        ? `${JSON.stringify({ time: new Date().toISOString(), level, stream, msg: message })}\n`
        : `${LABELS[level] ?? ''}${stream}: ${printable(message)}\n`;
    if (path !== undefined) {
      mkdirSync(dirname(path), { recursive: true });
      appendFileSync(path, line);
      if (level !== 'error') return;
    }
    if (this.bars) this.bars.log(line);
    else process.stderr.write(line);
  }

  /** A stream that prints its records on the same terminal would be garbled by a bar. */
  async showProgress(streams: readonly Stream[]): Promise<void> {
    const printsHere = process.stdout.isTTY && streams.some(({ parts }) => parts.output.usesStdout);
    if (!process.stderr.isTTY || printsHere) return;
    const { MultiBar, Presets } = await import('cli-progress');
    const bars = new MultiBar(
      { clearOnComplete: true, forceRedraw: true, barsize: 24 },
      Presets.shades_classic,
    );
    for (const stream of streams) {
      const share = stream.parts.input.extent === 'bounded' ? '{bar} {percentage}% ' : '';
      const format = `{id} ${share}{received} read, {written} written, {deadLetters} dead`;
      this.barsByStream.set(stream, bars.create(BAR_STEPS, 0, payloadOf(stream), { format }));
    }
    this.bars = bars;
    this.timer = setInterval(() => {
      for (const [stream, bar] of this.barsByStream) {
        bar.update(Math.floor((stream.counts.share ?? 0) * BAR_STEPS), payloadOf(stream));
      }
    }, REDRAW_MS);
  }

  endProgress(stream: Stream): void {
    const bar = this.barsByStream.get(stream);
    if (!bar || !this.bars) return;
    // This prints the lines that were logged since the last redraw.
    this.bars.update();
    this.barsByStream.delete(stream);
    if (this.barsByStream.size > 0) return void this.bars.remove(bar);
    clearInterval(this.timer);
    this.bars.stop();
    this.bars = undefined;
  }
}

function payloadOf({ id, counts }: Stream): object {
  const format = (count: number): string => count.toLocaleString('en-US');
  return {
    id,
    received: format(counts.received),
    written: format(counts.written),
    deadLetters: format(counts.deadLetters),
  };
}
