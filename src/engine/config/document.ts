/** A parsed pipeline file that can still say on which line each of its values stands. */
import { ConfigurationError } from '../../base/errors.js';

export type Path = readonly (string | number)[];
export type DocumentFormat = 'yaml' | 'json' | 'toml';

export interface Document {
  value: unknown;
  /** The line of the deepest part of `path` that exists, or of the byte at `offset` in its text. */
  lineOf(path: Path, offset?: number): number;
}

export class SyntaxProblem extends ConfigurationError {
  constructor(
    readonly line: number,
    message: string,
  ) {
    super(message);
  }
}

/** Each parser is loaded only for its own files. */
export async function parseDocument(text: string, format: DocumentFormat): Promise<Document> {
  if (format === 'toml') return (await import('./toml.js')).parseToml(text);
  return (await import('./yaml.js')).parseYaml(text, format === 'json');
}
