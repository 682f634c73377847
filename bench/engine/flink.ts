import { execFileSync } from 'node:child_process';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { ROOT } from '../programs.js';
import { measure, type Usage } from './measure.js';
import { queryFor } from './workload.js';

export interface Flink {
  /** Returns its usage and the file that it wrote. */
  run(input: string): Promise<{ usage: Usage; output: string }>;
}

export async function prepareFlink(folder: string): Promise<Flink> {
  const jars = globSync('.tools/flink/lib/python3*/site-packages/pyflink/lib/*.jar', {
    cwd: ROOT,
    dot: true,
    absolute: true,
  });
  const classes = join(folder, 'classes');
  await mkdir(classes);
  const classPath = [classes, ...jars].join(':');
  execFileSync('javac', [
    '-proc:none',
    '-cp',
    classPath,
    '-d',
    classes,
    join(ROOT, 'bench/engine/peers/FlinkSql.java'),
  ]);
  const sink = join(folder, 'flink-output');
  return {
    async run(input) {
      await rm(sink, { recursive: true, force: true });
      const file = (path: string): string =>
        `'connector' = 'filesystem', 'format' = 'json', 'path' = '${path}'`;
      const statements = [
        `CREATE TABLE flow (id BIGINT, sensor STRING, region STRING, status STRING, temperature DOUBLE)
          WITH (${file(input)})`,
        `CREATE TABLE results (id BIGINT, sensor STRING, region STRING, fahrenheit DOUBLE)
          WITH (${file(sink)}, 'sink.rolling-policy.file-size' = '100GB')`,
        `INSERT INTO results ${queryFor('plain')}`,
      ];
      const usage = await measure(folder, ['java', '-cp', classPath, 'FlinkSql', ...statements]);
      return { usage, output: join(sink, (await readdir(sink))[0]!) };
    },
  };
}
