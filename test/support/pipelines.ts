import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scratchFolder, startArkline, type StartOptions } from './cli.js';

export const STDOUT = { type: 'stdout' };
export const sql = (query: string) => ({ type: 'sql', query });
export const file = (path: string) => ({ type: 'file', path });

export function streamOf(
  input: object,
  processors: object[] = [],
  output: object = STDOUT,
  rest: object = {},
) {
  return { input, pipeline: { processors }, output, ...rest };
}

export function parseLines(text: string) {
  return text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

/** A folder of files in which `arkline run` is started. */
export class Workspace {
  readonly folder = scratchFolder();

  constructor(files: Record<string, string | Uint8Array> = {}) {
    for (const [name, content] of Object.entries(files)) this.write(name, content);
  }

  path(name: string) {
    return join(this.folder, name);
  }

  write(name: string, content: string | Uint8Array) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content);
  }

  read(name: string) {
    return readFileSync(this.path(name), 'utf8');
  }

  start(streams: object | object[], options: StartOptions & { args?: string[] } = {}) {
    this.write('pipeline.json', JSON.stringify({ streams: [streams].flat() }));
    return startArkline(['run', 'pipeline.json', ...(options.args ?? [])], {
      cwd: this.folder,
      ...options,
    });
  }

  run(streams: object | object[], options?: StartOptions & { args?: string[] }) {
    return this.start(streams, options).done;
  }

  deadLetters() {
    const name = 'arkline-data/dead-letters/stream-0.jsonl';
    return existsSync(this.path(name)) ? parseLines(this.read(name)) : [];
  }
}
