/** An output that publishes whole files: one at the end, or one each time that it rolls. */
import { randomBytes } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { type Static, Type } from '@sinclair/typebox';
import { type Batch, MiB, type Rejection } from '../batch/batch.js';
import { OptionError, type Output, type OutputContext } from '../components/definition.js';
import { duration, oneOf, options, parseDuration } from '../components/options.js';
import { FILE_FORMATS, type FileFormat, formatOf, isGzip } from './formats.js';
import { LinesParcel, type Parcel } from './parcels.js';

export const FileOptions = options({
  format: Type.Optional(
    oneOf(FILE_FORMATS, 'By default the extension decides, and otherwise it is json.'),
  ),
  rolling: Type.Optional(
    options(
      {
        max_bytes: Type.Optional(
          Type.Integer({
            minimum: 1,
            default: 128 * MiB,
            description: 'End a file once its rows, as JSON, reach this size.',
          }),
        ),
        interval: Type.Optional(duration('End a file this long after its first row. Default: 5m.')),
      },
      'Write a series of files, each with the time and a unique mark before its extension.',
    ),
  ),
  escape_formulas: Type.Optional(
    Type.Boolean({
      default: true,
      description: "In CSV, put `'` before text that a spreadsheet would run as a formula.",
    }),
  ),
});

export type FileConfig = Static<typeof FileOptions>;

export interface Destination {
  /** The file's path or reference. */
  name: string;
  open(): Promise<void>;
  /** Where a parcel is written until it is published. */
  newDraftPath(): string;
  publish(draftPath: string, name: string): Promise<void>;
}

export function outputFormat({ format }: FileConfig, name: string): FileFormat {
  const chosen = format ?? formatOf(name) ?? 'json';
  if (chosen !== 'parquet' || !isGzip(name)) return chosen;
  throw new OptionError([], 'Parquet compresses itself, so its name cannot end in .gz');
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface Draft {
  parcel: Parcel;
  path: string;
  timer: NodeJS.Timeout | undefined;
  confirmations: (() => void)[];
}

export class ParcelOutput implements Output {
  readonly takes: Output['takes'];
  private readonly format: FileFormat;
  private readonly rolling: { maxBytes: number; intervalMs: number } | undefined;
  private draft: Draft | undefined;
  private published = 0;
  /** A roll by the clock must not overlap a write. */
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly destination: Destination,
    private readonly config: FileConfig,
    private readonly context: OutputContext,
  ) {
    this.format = outputFormat(config, destination.name);
    this.takes = this.format === 'json' ? 'payloads' : 'rows';
    // Without rolling, a stream that never ends would never publish.
    const rolling = config.rolling ?? (context.extent === 'endless' ? {} : undefined);
    const intervalMs = Math.min(parseDuration(rolling?.interval ?? '5m'), LONGEST_TIMER_MS);
    this.rolling = rolling && { maxBytes: rolling.max_bytes ?? 128 * MiB, intervalMs };
  }

  open(): Promise<void> {
    return this.destination.open();
  }

  write(batch: Batch, reject: (rejection: Rejection) => void): Promise<void> {
    return this.inTurn(async () => {
      if (this.rolling && batch.bytes.length === 0) return;
      const { parcel } = await this.currentDraft();
      await parcel.write(batch, reject);
      if (this.rolling && parcel.size >= this.rolling.maxBytes) await this.publish();
    });
  }

  confirmed(): Promise<void> {
    const { draft } = this;
    return new Promise((resolve) => (draft ? draft.confirmations.push(resolve) : resolve()));
  }

  finish(): Promise<string> {
    return this.inTurn(async () => {
      if (!this.rolling) await this.currentDraft();
      await this.publish();
      const { name } = this.destination;
      return this.rolling ? `${this.published} files named like ${withMark(name, '*')}` : name;
    });
  }

  async abort(): Promise<void> {
    await this.turn;
    await this.discardDraft();
  }

  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.turn.then(work);
    this.turn = result.catch(() => {});
    return result;
  }

  private async currentDraft(): Promise<Draft> {
    if (this.draft) return this.draft;
    const path = this.destination.newDraftPath();
    const parcel = await this.newParcel(path);
    const roll = (): void =>
      void this.inTurn(() => this.publish()).catch((error) => this.context.fail(error));
    const timer = this.rolling && setTimeout(roll, this.rolling.intervalMs);
    return (this.draft = { parcel, path, timer, confirmations: [] });
  }

  private async newParcel(path: string): Promise<Parcel> {
    const { format, destination } = this;
    if (format === 'json') return LinesParcel.open(path, isGzip(destination.name));
    const { TableParcel } = await import('./table-parcel.js');
    const escapesFormulas = this.config.escape_formulas ?? true;
    return new TableParcel(path, { format, name: destination.name, escapesFormulas });
  }

  private async publish(): Promise<void> {
    const { draft, destination } = this;
    if (!draft) return;
    await draft.parcel.seal();
    await destination.publish(draft.path, this.rolling ? this.nextName() : destination.name);
    this.published++;
    await this.discardDraft();
    for (const confirm of draft.confirmations) confirm();
  }

  /** Names sort by time, and no two runs or machines make the same one. */
  private nextName(): string {
    const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
    const number = String(this.published + 1).padStart(6, '0');
    return withMark(this.destination.name, `${time}-${number}-${randomBytes(4).toString('hex')}`);
  }

  private async discardDraft(): Promise<void> {
    const { draft } = this;
    if (!draft) return;
    this.draft = undefined;
    clearTimeout(draft.timer);
    await draft.parcel.close();
    await rm(draft.path, { force: true });
  }
}

function withMark(name: string, mark: string): string {
  return name.replace(/(\.[^./]+(\.gz)?)?$/i, (extension) => `-${mark}${extension}`);
}
