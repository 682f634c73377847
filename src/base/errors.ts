/** A mistake in a setting, an argument or a configuration file. Commands exit with 2 on it. */
export class ConfigurationError extends Error {
  override readonly name: string = 'ConfigurationError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether `error` is a system error with this code, such as `ENOENT`. */
export function hasErrorCode(error: unknown, code: string): boolean {
  return error instanceof Error && 'code' in error && error.code === code;
}

/** Whether `error` only says that an `AbortSignal` stopped the work. */
export function isAbort(error: unknown): boolean {
  return error instanceof Error && error.name === 'AbortError';
}
