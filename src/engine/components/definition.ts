/** What a component is: its schema, its description, an example and its behaviour. */
import type { Static, TObject } from '@sinclair/typebox';
import { ConfigurationError } from '../../base/errors.js';
import type { Batch, Position, Rejection } from '../batch/batch.js';
import type { Stage, StageContext } from '../batch/stage.js';

export type ComponentKind = 'input' | 'processor' | 'output' | 'codec';

/** A component as a pipeline file gives it. */
export interface ComponentConfig {
  type: string;
  codec?: ComponentConfig;
  [option: string]: unknown;
}

export interface Component<Config, Context, Made> {
  name: string;
  description: string;
  /** The options that stand beside `type`. */
  schema: TObject;
  example: Config;
  /** For an input or output: whether its messages are bytes that a `codec` can apply to. */
  takesCodec?: boolean;
  /** Must not connect or touch a file, since checking a pipeline creates its components too. */
  create(config: Config, context: Context): Made | Promise<Made>;
}

type Definer<Context, Made> = <Schema extends TObject>(
  component: Component<Static<Schema>, Context, Made> & { schema: Schema },
) => Component<unknown, Context, Made>;

/** A component's refusal of the option at `path`, or of the part of its text at `offset`. */
export class OptionError extends ConfigurationError {
  constructor(
    readonly path: readonly (string | number)[],
    message: string,
    readonly offset?: number,
  ) {
    super(message);
  }
}

/**
 * - `bounded`: it can be read again, and a query may see all of it at once.
 * - `finite`: it ends, but what it gave is gone.
 * - `endless`: it runs until it is stopped.
 */
export type Extent = 'bounded' | 'finite' | 'endless';

export interface StoreAccess {
  baseUrl: string;
  token: string;
}

export interface Surroundings {
  /** Where this stream keeps what must outlive a run. */
  stateFolder: string;
  store: () => Promise<StoreAccess>;
  warn: (message: string) => void;
}

/** Messages are counted from 1 for each such object. */
export type Source = Omit<Position, 'number'>;

export interface Feed {
  /** Hands over a batch and its bytes. Resolves when there is room for another. */
  push(batch: Batch, source: Source): Promise<void>;
  /** Dead-letters a message that cannot go in a batch. With `position`, it is not counted. */
  reject(letter: InputRejection, source: Source): Promise<void>;
  /** Calls back once all that was pushed so far is confirmed by the output or dead-lettered. */
  whenDelivered(acknowledge: () => Promise<void>): Promise<void>;
  /** The share of a bounded input that has been read, from 0 to 1. */
  progress(share: number): void;
}

export interface InputRejection extends Rejection {
  record: Uint8Array;
  /** The size of a record of which only the beginning is given. */
  fullSize?: number;
}

export interface Input {
  gives: 'bytes' | 'rows';
  extent: Extent;
  /** Whether reading it takes nothing from a later run. That is always so if it is bounded. */
  isRepeatable?: boolean;
  /** Processors that belong to the input and run first. */
  prelude?: ComponentConfig[];
  /** Resolves at the end of the data or on `signal`. A failure to read must throw. */
  read(feed: Feed, signal: AbortSignal): Promise<void>;
}

export interface Output {
  /** Payloads are bytes; rows keep their types. */
  takes: 'payloads' | 'rows';
  usesStdout?: boolean;
  open?(): Promise<void>;
  /** Once this resolves, the output no longer needs the batch's bytes. */
  write(batch: Batch, reject: (rejection: Rejection) => void): Promise<void>;
  /** Resolves once all that was written so far is safe. Without it, `write` means that. */
  confirmed?(): Promise<void>;
  /** Makes everything safe. Returns where it went, if the user would want to be told. */
  finish?(): Promise<string | undefined>;
  /** After a failure: drops whatever has not been published. */
  abort?(): Promise<void>;
}

export interface OutputContext extends Surroundings {
  extent: Extent;
  /** Aborted when the stream has failed. */
  signal: AbortSignal;
  /** Reports a failure that comes between writes. */
  fail(error: unknown): void;
}

export interface ProcessorContext extends StageContext {
  incoming: Input['gives'];
}

/** A codec is a pair of processors: one after an input, one before an output. */
export interface Codec {
  decoder: ComponentConfig;
  encoder: ComponentConfig;
}

/** Makes the component that a checked configuration names. */
export async function createComponent<Context, Made>(
  components: readonly Component<unknown, Context, Made>[],
  config: ComponentConfig,
  context: Context,
): Promise<Made> {
  return components.find(({ name }) => name === config.type)!.create(config, context);
}

export const defineInput: Definer<Surroundings, Input> = (component) => component;
export const defineOutput: Definer<OutputContext, Output> = (component) => component;
export const defineProcessor: Definer<ProcessorContext, Stage> = (component) => component;
export const defineCodec: Definer<undefined, Codec> = (component) => component;
