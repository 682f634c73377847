// Writes what follows the marker in each generated page. With --check, fails if one is out of date.
import { readFileSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { componentPages } from './components.js';
import { storePages } from './store.js';

const MARKER = '<!-- `npm run docs` writes the rest of this page. -->';

for (const [file, generated] of Object.entries({ ...storePages(), ...componentPages() })) {
  const current = readFileSync(file, 'utf8');
  const [byHand] = current.split(MARKER);
  const options = { ...(await resolveConfig(file)), filepath: file };
  const wanted = await format(`${byHand}\n\n${MARKER}\n\n${generated}\n`, options);
  if (current === wanted) continue;
  if (process.argv.includes('--check')) {
    console.error(`${file} is out of date. Run \`npm run docs\` and commit the result.`);
    process.exitCode = 1;
  } else {
    writeFileSync(file, wanted);
  }
}
