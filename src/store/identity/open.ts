import type { StoreContext } from '../context.js';
import { Authenticator, firstOf } from './authenticator.js';
import { fileKeySource, readFileKeys } from './file-keys.js';
import { linkSource } from './links.js';
import { Notes } from './notes.js';
import { mentionRepositories } from './repositories.js';
import { serviceKeySource } from './services/source.js';
import { sessionSource } from './sessions.js';
import { createThrottles } from './throttles.js';
import { noteTokenUse, tokenSource } from './tokens.js';

export async function openIdentity({
  database,
  layout,
  settings,
  log,
}: Pick<StoreContext, 'database' | 'layout' | 'settings' | 'log'>): Promise<
  Pick<StoreContext, 'authenticator' | 'throttles' | 'notes'>
> {
  const fileKeys = await readFileKeys(layout.keys, settings.keysFile);
  const mentioned = fileKeys.flatMap((key) => key.repositories);
  await database.write((tx) => mentionRepositories(tx, mentioned));

  const bearers = firstOf([fileKeySource(fileKeys), serviceKeySource, tokenSource, sessionSource]);
  const notes = new Notes(database, log);
  const authenticator = new Authenticator(
    database,
    firstOf([bearers, linkSource(bearers)]),
    (caller) => noteTokenUse(notes, caller),
  );
  return { authenticator, throttles: createThrottles(), notes };
}
