// What differs between Node and a browser. `#sdk-platform` in package.json picks the module.

/** Bytes that can be read again from the start, as a retry must. A `Blob` is one. */
export interface RereadableBytes {
  readonly size: number;
  stream(): AsyncIterable<Uint8Array>;
  /** The same bytes, if a `Blob` has them. A browser sends one without reading it into memory. */
  readonly blob?: Blob;
}

export type ByteSource = Uint8Array | RereadableBytes;

export interface TransportRequest {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body?: ByteSource;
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
