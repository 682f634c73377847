import type { ArkvoryClient, RepositoryClient } from '../../sdk/index.js';
import { parseBaseUrl } from '../../sdk/request.js';
import { connect } from './connect.js';
import type { ConnectionOptions } from './connect.js';
import { CommandError } from './failures.js';
import { readText } from './input.js';
import { cliHome, Profiles } from './profiles.js';
import type { Profile } from './profiles.js';
import type { Status } from './progress.js';

const DEFAULT_SERVER = 'http://127.0.0.1:8080';
export const DEFAULT_REPOSITORY = 'releases';

interface GlobalOptions extends ConnectionOptions {
  profile?: string;
  repository?: string;
}

/** What a command works with: the server, key and repository that options and profile choose. */
export class Session {
  readonly profile: Profile | undefined;
  readonly repositoryName: string;
  #client: ArkvoryClient | undefined;
  #token: Promise<string> | undefined;

  constructor(
    readonly options: GlobalOptions,
    readonly env: NodeJS.ProcessEnv,
    readonly profiles: Profiles,
  ) {
    this.profile = profiles.find(options.profile ?? profiles.current);
    this.repositoryName = options.repository ?? this.profile?.repository ?? DEFAULT_REPOSITORY;
  }

  static async open(options: GlobalOptions, env: NodeJS.ProcessEnv): Promise<Session> {
    return new Session(options, env, await Profiles.load(cliHome(env)));
  }

  get server(): string {
    // A mistyped profile must not send the command to another store.
    if (this.options.profile !== undefined) this.profiles.get(this.options.profile);
    return parseBaseUrl(this.env.ARKVORY_BASE_URL || this.profile?.server || DEFAULT_SERVER);
  }

  get client(): ArkvoryClient {
    return (this.#client ??= connect(this.server, () => this.token(), this.options));
  }

  token(): Promise<string> {
    return (this.#token ??= this.#findToken());
  }

  get repository(): RepositoryClient {
    return this.client.inRepository(this.repositoryName);
  }

  /** On a terminal, shows a bar for as long as `work` runs. */
  async withProgress<Result>(
    work: (onProgress?: (status: Status) => void) => Promise<Result>,
  ): Promise<Result> {
    if (!process.stderr.isTTY || this.options.json) return work();
    const { ProgressBar } = await import('./progress.js');
    const bar = new ProgressBar();
    return work((status) => bar.update(status)).finally(() => bar.stop());
  }

  async #findToken(): Promise<string> {
    const { ARKVORY_TOKEN, ARKVORY_TOKEN_FILE, ARKVORY_BASE_URL } = this.env;
    if (ARKVORY_TOKEN?.trim()) return ARKVORY_TOKEN;
    if (ARKVORY_TOKEN_FILE) return readTokenFile(ARKVORY_TOKEN_FILE);
    if (ARKVORY_BASE_URL) {
      const message =
        'With ARKVORY_BASE_URL set, give a key in ARKVORY_TOKEN or ARKVORY_TOKEN_FILE.';
      throw new CommandError('credential_missing', message);
    }
    if (this.profile?.signIn) return this.profile.signIn;
    if (this.profile?.tokenFile) return readTokenFile(this.profile.tokenFile);
    const message =
      'There is no key. Run "arkline repo login", or set ARKVORY_TOKEN or ARKVORY_TOKEN_FILE.';
    throw new CommandError('credential_missing', message);
  }
}

async function readTokenFile(file: string): Promise<string> {
  const token = (await readText(file)).trim();
  if (!token) throw new CommandError('credential_missing', `The key file ${file} is empty.`);
  return token;
}
