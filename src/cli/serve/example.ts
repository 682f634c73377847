/** `up --example`: a file goes into the store, a pipeline reads it, and the result is published. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { messageOf } from '../../base/errors.js';
import { openFileSource } from '../../base/file-source.js';
import { PACKAGE_ROOT } from '../../base/version.js';
import { ArkvoryClient, ArkvoryHttpError } from '../../sdk/index.js';
import type { Up } from './up.js';

const REPOSITORY = 'releases';
const INPUT = 'examples/flights.json';
const RESULT = 'examples/flight-delays.jsonl';

const packaged = (path: string): string => fileURLToPath(new URL(path, PACKAGE_ROOT));

async function exists(client: ArkvoryClient, path: string): Promise<boolean> {
  try {
    await client.inRepository(REPOSITORY).assets.get(path);
    return true;
  } catch (error) {
    if (error instanceof ArkvoryHttpError && error.status === 404) return false;
    throw error;
  }
}

/** In a process of its own, so that the engine's memory is not the server's for good. */
async function runPipeline({ baseUrl, layout }: Up, token: string): Promise<void> {
  const command = [
    process.argv[1]!,
    'run',
    packaged('examples/flight-delays.yaml'),
    '--data',
    layout.root,
  ];
  const env = { ...process.env, ARKVORY_BASE_URL: baseUrl, ARKVORY_TOKEN: token };
  const [code] = await once(
    spawn(process.execPath, command, { env, stdio: ['ignore', 1, 2] }),
    'exit',
  );
  if (code !== 0) throw new Error(`its pipeline ended with code ${code}`);
}

async function publishExample(up: Up): Promise<void> {
  const { baseUrl, recoveryKey } = up;
  if (recoveryKey === undefined)
    throw new Error(`it needs the recovery key in ${up.layout.recoveryKey}`);
  const client = new ArkvoryClient(baseUrl, () => recoveryKey, { retries: 0 });
  // A later start leaves both files as they are.
  if (await exists(client, RESULT)) return;
  if (!(await exists(client, INPUT))) {
    await client.raw.put(
      REPOSITORY,
      INPUT,
      await openFileSource(packaged('examples/data/flights.json')),
    );
  }
  await runPipeline(up, recoveryKey);
}

function shellQuoted(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

/** The server goes on serving whether or not the example works. */
export async function showExample(up: Up): Promise<void> {
  process.stdout.write('\nExample: the delays of 5,000 U.S. flights, by airport.\n');
  try {
    await publishExample(up);
  } catch (error) {
    process.stderr.write(`error: The example failed: ${messageOf(error)}\n`);
    return;
  }
  const header = `Authorization: Bearer $(cat ${shellQuoted(up.layout.recoveryKey)})`;
  const url = `${up.baseUrl}/api/v1/repositories/${REPOSITORY}/raw/${RESULT}`;
  process.stdout.write(`Fetch the result with:\n\n  curl -H "${header}" \\\n    ${url}\n\n`);
}
