import { isAlias, isMap, isScalar, isSeq, LineCounter, type Node, parseDocument } from 'yaml';
import { messageOf } from '../../base/errors.js';
import { type Document, type Path, SyntaxProblem } from './document.js';

/** JSON is read by the same parser, which is what gives its values their lines. */
export function parseYaml(text: string, isJson: boolean): Document {
  const lineCounter = new LineCounter();
  const schema = isJson ? 'json' : 'core';
  const document = parseDocument(text, {
    lineCounter,
    schema,
    merge: !isJson,
    prettyErrors: false,
  });
  const lineAt = (position = 0): number => lineCounter.linePos(position).line || 1;
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) throw new SyntaxProblem(lineAt(problem.pos[0]), problem.message);

  function lineOf(path: Path, offset?: number): number {
    let node = document.contents as Node | null | undefined;
    let line = lineAt(node?.range?.[0]);
    for (const step of path) {
      if (isAlias(node)) node = node.resolve(document);
      const pair = isMap(node)
        ? node.items.find(({ key }) => isScalar(key) && key.value === step)
        : undefined;
      const item = isSeq(node) ? (node.items[step as number] as Node | undefined) : undefined;
      const start = (pair?.key as Node | undefined) ?? item;
      if (!start) return line;
      line = lineAt(start.range?.[0]);
      node = item ?? (pair!.value as Node | null);
    }
    if (offset === undefined || !isScalar(node) || node.type !== 'BLOCK_LITERAL') return line;
    const before = Buffer.from(String(node.value)).subarray(0, offset).toString();
    return lineAt(node.range?.[0]) + before.split('\n').length;
  }

  try {
    return { value: document.toJS(), lineOf };
  } catch (error) {
    throw new SyntaxProblem(1, messageOf(error));
  }
}
