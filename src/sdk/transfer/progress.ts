export interface Progress {
  /** An upload is hashed, sent and, if it went in parts, completed. A download is received. */
  phase: 'hashing' | 'sending' | 'completing' | 'receiving';
  /** Bytes, counting those of earlier calls. It goes back when something must be sent again. */
  done: number;
  total: number;
}

export type ProgressListener = (progress: Progress) => void;

export interface TransferOptions {
  signal?: AbortSignal;
  onProgress?: ProgressListener;
}
