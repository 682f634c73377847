// Everything that the client prints passes through here, so that no name can drive a terminal.

/** Control characters, and those that reorder the text around them. */
const UNSAFE = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;
const ERASE_LINE = '\r\x1b[K';

export function printable(text: string): string {
  return text.replace(
    UNSAFE,
    (unsafe) => `\\u${unsafe.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** The escapes of `printable` are JSON's own, so the value stays the same. */
export function printJson(value: unknown): void {
  const lines = JSON.stringify(value, null, 2).split('\n');
  process.stdout.write(`${lines.map(printable).join('\n')}\n`);
}

/** A line on standard error, over any progress bar. */
export function notify(text: string): void {
  process.stderr.write(`${process.stderr.isTTY ? ERASE_LINE : ''}${printable(text)}\n`);
}
