// What differs between Node and a browser. `#sdk-platform` in package.json picks the module.

/** Bytes that can be read again from anywhere, as parts and retries must. A `Blob` is one. */
export interface RereadableBytes {
  readonly size: number;
  /** A chunk need stay valid only until the next is asked for. */
  stream(): AsyncIterable<Uint8Array>;
  slice(start: number, end: number): RereadableBytes;
}

export type ByteSource = Uint8Array | RereadableBytes;

export interface RequestBody extends Omit<RereadableBytes, 'slice'> {
  /** The same bytes, if they have a form that `fetch` takes as it is. */
  readonly whole?: Blob | Uint8Array;
  /** For the transport to call with the number of bytes that have left so far. */
  onSent(bytes: number): void;
}

export interface TransportRequest {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body?: RequestBody;
  signal?: AbortSignal;
  /** Give up when nothing has moved in either direction for this long. */
  stallTimeoutMs: number;
}

export interface TransportResponse {
  status: number;
  /** Named in lower case. */
  headers: Record<string, string | undefined>;
  /** Read it to its end, or leave the loop early, to free the connection. */
  body: AsyncIterable<Uint8Array>;
}

/** Sends one request. It follows no redirect and does not retry. */
export type Transport = (request: TransportRequest) => Promise<TransportResponse>;

export interface Hasher {
  update(bytes: Uint8Array): void;
  hex(): string;
}
