import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
// The database's writing thread runs built code.
import { Database } from '../../dist/base/database/database.js';
import { migrate } from '../../dist/base/database/migrate.js';
import { openSqlite } from '../../dist/base/database/sqlite.js';
import { Blobs } from '../../dist/store/blobs/blobs.js';
import { LocalSegments } from '../../dist/store/blobs/local-segments.js';
import { Layout } from '../../dist/store/layout.js';
import { MIGRATIONS } from '../../dist/store/schema.js';
import { scratchFolder } from '../support/cli.js';
import { sha256 } from '../support/store.js';

test('a blob of several segments reads as one, over any range', async () => {
  const layout = new Layout(scratchFolder());
  await layout.prepare();
  const database = new Database(await openSqlite(layout.database));
  onTestFinished(() => database.close());
  await migrate(database, MIGRATIONS);
  const files = new LocalSegments(layout);
  const blobs = new Blobs(database, files);

  const parts = [randomBytes(1_500_000), randomBytes(70_000), randomBytes(1)];
  const whole = Buffer.concat(parts);
  const segments = parts.map((part, index) => ({ id: `part${index}`, size: part.length }));
  for (const [index, { id }] of segments.entries())
    await files.write(id, Readable.from([parts[index]]));
  const content = { sha256: sha256(whole), size: whole.length, segments };
  await database.write((tx) => blobs.keep(tx, content));
  await blobs.recover();

  const ranges = [
    [0, whole.length],
    [1_499_999, 1_500_001],
    [1_500_000, 1_570_000],
    [1_570_000, 1_570_001],
  ];
  for (const [start, end] of ranges) {
    const chunks = [];
    for await (const chunk of await blobs.read(content, start, end))
      chunks.push(Buffer.from(chunk));
    expect(sha256(Buffer.concat(chunks))).toBe(sha256(whole.subarray(start, end)));
  }
});
