import { parse, TomlError } from 'smol-toml';
import { type Document, type Path, SyntaxProblem } from './document.js';

function keysOf(dotted: string): string[] {
  return dotted.split('.').map((key) => key.trim().replace(/^["']|["']$/g, ''));
}

/**
 * The parser keeps no positions, so the headers and keys that start a line are read again. A value
 * inside an inline table gets the line on which that table starts.
 */
function indexLines(text: string): Map<string, number> {
  const lines = new Map<string, number>();
  const lastItems = new Map<string, number>();
  let table: Path = [];
  const note = (path: Path, line: number): void => {
    for (let length = 1; length <= path.length; length++) {
      const id = JSON.stringify(path.slice(0, length));
      if (!lines.has(id)) lines.set(id, line);
    }
  };
  for (const [index, line] of text.split('\n').entries()) {
    const [, brackets, header] = /^\s*(\[\[?)([\w\s."'-]+)\]/.exec(line) ?? [];
    const [, key] = /^\s*([\w."'-][\w\s."'-]*)=/.exec(line) ?? [];
    if (key !== undefined) note([...table, ...keysOf(key)], index + 1);
    if (header === undefined) continue;
    const keys = keysOf(header);
    table = [];
    for (const [depth, name] of keys.entries()) {
      const id = JSON.stringify((table = [...table, name]));
      if (brackets === '[[' && depth === keys.length - 1)
        lastItems.set(id, (lastItems.get(id) ?? -1) + 1);
      if (lastItems.has(id)) table = [...table, lastItems.get(id)!];
    }
    note(table, index + 1);
  }
  return lines;
}

export function parseToml(text: string): Document {
  try {
    const value = parse(text);
    const lineOf = (path: Path): number => {
      const lines = indexLines(text);
      const known = path.map((_step, index) => lines.get(JSON.stringify(path.slice(0, index + 1))));
      return known.findLast((line) => line !== undefined) ?? 1;
    };
    return { value, lineOf };
  } catch (error) {
    if (error instanceof TomlError)
      throw new SyntaxProblem(error.line, error.message.split('\n')[0]!);
    throw error;
  }
}
