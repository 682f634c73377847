// Joins the compiled commands into a few files in dist/bin. Loading several hundred modules one by
// one would take most of a short command's time, and would again for each worker thread.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { build } from 'rolldown';
import { globSync } from 'tinyglobby';

const OUTPUT = 'dist/bin';
/** Libraries of many small modules that commands load at once. The others stay in node_modules. */
const BUNDLED = ['@duckdb/node-api', '@sinclair/typebox', 'commander', 'kysely', 'yaml'];
const WORKER_URL = /new URL\('\.\/([\w-]+\.js)', import\.meta\.url\)/g;

const { bin } = JSON.parse(readFileSync('package.json', 'utf8'));
const commands = Object.values(bin).map((path) => join('dist/cli', basename(path)));
const workers = globSync('src/**/*.ts').flatMap((path) =>
  [...readFileSync(path, 'utf8').matchAll(WORKER_URL)].map(([, name]) =>
    join(dirname(path).replace(/^src/, 'dist'), name),
  ),
);

function isExternal(id) {
  const isOurs = /^[.#]/.test(id) || isAbsolute(id) || id.startsWith('dist/');
  return !isOurs && !BUNDLED.some((name) => id === name || id.startsWith(`${name}/`));
}

function licenseOf(name) {
  const folder = join('node_modules', name);
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name}\n\n${readFileSync(join(folder, file), 'utf8')}`;
}

rmSync(OUTPUT, { recursive: true, force: true });
await build({
  input: [...commands, ...workers],
  platform: 'node',
  external: isExternal,
  output: { dir: OUTPUT, comments: false },
});
writeFileSync(join(OUTPUT, 'LICENSES.txt'), BUNDLED.map(licenseOf).join('\n\n'));
