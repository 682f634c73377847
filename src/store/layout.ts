// Where the store keeps what. No other file builds a path in the data folder.
//
//   config/                 credentials, readable by the owner only
//   store/format            the version of this layout
//   store/catalog.sqlite    every row, and small content
//   store/segments/ab/ID    larger content
import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { ensureDirectory, writeFileDurably } from '../base/durable.js';
import { ConfigurationError, hasErrorCode } from '../base/errors.js';

const FORMAT_VERSION = '1';
const OWNER_ONLY = 0o700;

export class Layout {
  readonly root: string;
  readonly config: string;
  readonly adminPassword: string;
  readonly recoveryKey: string;
  readonly healthKey: string;
  readonly keys: string;
  readonly store: string;
  readonly database: string;

  constructor(dataDir: string) {
    this.root = resolve(dataDir);
    this.config = join(this.root, 'config');
    this.adminPassword = join(this.config, 'admin-password.txt');
    this.recoveryKey = join(this.config, 'bootstrap-token.txt');
    this.healthKey = join(this.config, 'health-token.txt');
    this.keys = join(this.config, 'keys.json');
    this.store = join(this.root, 'store');
    this.database = join(this.store, 'catalog.sqlite');
  }

  segment(id: string): string {
    return join(this.store, 'segments', id.slice(0, 2), id);
  }

  /** Creates the folders, and refuses ones that another format has written. */
  async prepare(): Promise<void> {
    await ensureDirectory(this.root);
    await ensureDirectory(this.config, OWNER_ONLY);
    await ensureDirectory(this.store, OWNER_ONLY);
    const marker = join(this.store, 'format');
    const found = await readFile(marker, 'utf8').catch(async (error: unknown) => {
      if (!hasErrorCode(error, 'ENOENT')) throw error;
      await writeFileDurably(marker, `${FORMAT_VERSION}\n`);
      return FORMAT_VERSION;
    });
    if (found.trim() !== FORMAT_VERSION) {
      throw new ConfigurationError(
        `${this.store} has format ${found.trim()}; this Arkline reads format ${FORMAT_VERSION}.`,
      );
    }
  }
}
