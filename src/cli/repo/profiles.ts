import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { ensureDirectory, writeFileDurably } from '../../base/durable.js';
import { OWNER_ONLY_FILE } from '../../base/secrets.js';
import { CommandError } from './failures.js';
import { readJson } from './input.js';

const FORMAT_VERSION = 1;
export const OWNER_ONLY_FOLDER = 0o700;

export interface Profile {
  name: string;
  server: string;
  repository?: string;
  tokenFile?: string;
  /** The token that `login` got. It is used before `tokenFile`. */
  signIn?: string;
}

interface ProfileFile {
  version: number;
  current?: string;
  profiles: Profile[];
}

export function cliHome(env: NodeJS.ProcessEnv): string {
  return env.ARKVORY_CLI_HOME || join(homedir(), '.config', 'arkvory');
}

function profilePath(home: string): string {
  return join(home, 'profiles.json');
}

/** The servers that a person has named, in a file that only they can read. */
export class Profiles {
  private constructor(
    private readonly home: string,
    public all: Profile[],
    public current: string | undefined,
  ) {}

  static async load(home: string): Promise<Profiles> {
    const path = profilePath(home);
    if (!existsSync(path)) return new Profiles(home, [], undefined);
    const { version, profiles, current } = await readJson<ProfileFile>(path);
    if (version !== FORMAT_VERSION || !Array.isArray(profiles)) {
      throw new CommandError('usage', `${path} is not a profile file that this version can read.`);
    }
    return new Profiles(home, profiles, current);
  }

  find(name: string | undefined): Profile | undefined {
    return this.all.find((profile) => profile.name === name);
  }

  get(name: string): Profile {
    const profile = this.find(name);
    if (!profile)
      throw new CommandError('usage', `There is no profile ${name}. See "profile list".`);
    return profile;
  }

  /** Adds or replaces a profile. */
  put(profile: Profile): void {
    this.all = [...this.all.filter(({ name }) => name !== profile.name), profile];
  }

  remove(name: string): void {
    this.all = this.all.toSpliced(this.all.indexOf(this.get(name)), 1);
    if (this.current === name) this.current = undefined;
  }

  async save(): Promise<void> {
    const file: ProfileFile = {
      version: FORMAT_VERSION,
      current: this.current,
      profiles: this.all,
    };
    const text = `${JSON.stringify(file, null, 2)}\n`;
    await ensureDirectory(this.home, OWNER_ONLY_FOLDER);
    await writeFileDurably(profilePath(this.home), text, OWNER_ONLY_FILE);
  }
}
