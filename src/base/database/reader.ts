import type { Backend } from './backend.js';
import { Session } from './session.js';
import type { Prepared } from './session.js';

/** Counted in characters of keys and rows. */
const MAX_REMEMBERED = 4 * 2 ** 20;

/** Reads committed data. Lookups are remembered until the next commit, whatever that changes. */
export class Reader<Tables> extends Session<Tables> {
  #rows = new Map<string, unknown>();
  #size = 0;

  constructor(backend: Backend) {
    super(backend, (statement) => backend.read(statement));
  }

  override async lookUp<Params, Row>(
    query: Prepared<Tables, Params, Row>,
    params: Params,
  ): Promise<Row | undefined> {
    const rows = this.#rows;
    const key = query.id + JSON.stringify(params);
    const known = rows.get(key);
    if (known) return known as Row;

    const row = await this.first(query, params);
    // What was read while a write committed may already be out of date.
    if (row && rows === this.#rows) {
      rows.set(key, row);
      this.#size += key.length + JSON.stringify(row).length;
      if (this.#size > MAX_REMEMBERED) this.forget();
    }
    return row;
  }

  forget(): void {
    this.#rows = new Map();
    this.#size = 0;
  }
}
