import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
// The writing thread runs built code.
import { Database } from '../../dist/base/database/database.js';
import { migrate } from '../../dist/base/database/migrate.js';
import { Prepared } from '../../dist/base/database/session.js';
import { openSqlite } from '../../dist/base/database/sqlite.js';
import { scratchFolder } from '../support/cli.js';

const createNotes = {
  name: 'notes',
  up: (db, types) =>
    db.schema
      .createTable('notes')
      .addColumn('id', types.key, (column) => column.primaryKey())
      .execute(),
};
const insert = new Prepared((db, { id }) => db.insertInto('notes').values({ id }));
const remove = new Prepared((db, { id }) => db.deleteFrom('notes').where('id', '=', id));

async function open() {
  const database = new Database(await openSqlite(join(scratchFolder(), 'test.sqlite')));
  onTestFinished(() => database.close());
  await migrate(database, [createNotes]);
  const ids = async () =>
    (await database.read.selectFrom('notes').select('id').orderBy('id').execute()).map(
      ({ id }) => id,
    );
  return { database, ids };
}

test('a failing write is undone whole, and its neighbours in the group are kept', async () => {
  const { database, ids } = await open();
  const committed: string[] = [];
  const writing = (id: string, more = (_tx): unknown => undefined) =>
    database.write(async (tx) => {
      tx.afterCommit(() => committed.push(id));
      tx.defer(insert, { id });
      await more(tx);
    });

  const outcomes = await Promise.allSettled([
    writing('a'),
    writing('thrown', () => Promise.reject(new Error('changed my mind'))),
    writing('deferred clash', (tx) => tx.defer(insert, { id: 'a' })),
    writing('caught clash', (tx) => tx.first(insert, { id: 'a' }).catch(() => {})),
    writing('unchanged', (tx) => tx.defer(remove, { id: 'none' }, () => new Error('no such note'))),
    writing('b', (tx) => tx.insertInto('notes').values({ id: 'c' }).execute()),
  ]);

  const clash = expect.stringContaining('UNIQUE');
  const errors = outcomes.map((outcome) => outcome.status === 'rejected' && outcome.reason.message);
  expect(errors).toEqual([false, 'changed my mind', clash, clash, 'no such note', false]);
  expect(await ids()).toEqual(['a', 'b', 'c']);
  expect(committed).toEqual(['a', 'b']);
});

test('readers see a write only once its group has committed', async () => {
  const { database, ids } = await open();
  const first = database.write((tx) => tx.defer(insert, { id: 'a' }));
  const seen = await database.write(async (tx) => ({
    inside: await tx.selectFrom('notes').select('id').execute(),
    outside: await ids(),
  }));
  await first;
  expect(seen).toEqual({ inside: [{ id: 'a' }], outside: [] });
  expect(await ids()).toEqual(['a']);
});

test('a lost transaction fails every write of its group, and the next group works', async () => {
  const { database, ids } = await open();
  const outcomes = await Promise.allSettled([
    database.write((tx) => tx.defer(insert, { id: 'a' })),
    // SQLite ends the whole transaction here, as it does on a full disk.
    database.write((tx) => tx.insertInto('notes').orRollback().values({ id: 'a' }).execute()),
    database.write((tx) => tx.defer(insert, { id: 'b' })),
  ]);
  expect(outcomes.map(({ status }) => status)).toEqual(['rejected', 'rejected', 'rejected']);
  await database.write((tx) => tx.defer(insert, { id: 'c' }));
  expect(await ids()).toEqual(['c']);
});

test('a remembered lookup never outlives a commit', async () => {
  const { database } = await open();
  const select = new Prepared((db, { id }) =>
    db.selectFrom('notes').selectAll().where('id', '=', id),
  );
  const lookUp = (id: string) => database.read.lookUp(select, { id });
  await database.write((tx) => tx.defer(insert, { id: 'a' }));
  expect(await lookUp('a')).toBe(await lookUp('a'));
  expect([await lookUp('a'), await lookUp('b')]).toEqual([{ id: 'a' }, undefined]);
  await database.write((tx) => tx.defer(remove, { id: 'a' }));
  expect(await lookUp('a')).toBeUndefined();
});

test('a transaction cannot be used after its write', async () => {
  const { database } = await open();
  const { tx } = await database.write((tx) => ({ tx }));
  await expect(tx.first(insert, { id: 'late' })).rejects.toThrow('after its write');
});

test('migrations apply once, and a database from a newer version is refused', async () => {
  const { database, ids } = await open();
  const addRow = { name: 'row', up: (db) => db.insertInto('notes').values({ id: 'a' }).execute() };
  await migrate(database, [createNotes, addRow]);
  await migrate(database, [createNotes, addRow]);
  expect(await ids()).toEqual(['a']);
  await expect(migrate(database, [createNotes])).rejects.toThrow('newer version');
});
