// What the library promises of every call: its order, its end at close(), and the checks of its arguments.
import { PassThrough, Readable } from 'node:stream';
import test from 'ava';
import { connect, diff, followLoad, open, planLoad, SubscriberStateTable, Table, waitFor } from 'swssctl';
import { fileWith } from '../support/cli.js';
import { fill, serverFor, until } from '../support/server.js';

const ROWS = { 'T|a': { v: 'up' } };
const line = (key) => `{"table":"T","key":"${key}","op":"SET","fields":{"v":"1"}}\n`;

async function connected(t) {
  const server = await serverFor(t, ROWS);
  const database = await connect({ socket: server.socket });
  t.teardown(() => database.close());
  return { server, database, table: new Table(database, 'T') };
}

test('a wait does not judge the rows before the writes that were called first', async (t) => {
  const { database, table } = await connected(t);
  for (let n = 0; n < 200; n++) void table.set('b', { n });
  void table.set('a', { v: 'down' });
  t.is((await waitFor(database, 'T', { keys: ['a'], for: 'v=up', timeout: 0 })).outcome, 'timeout');
});

test('finish() ends after the writes that were called first', async (t) => {
  const { database, table } = await connected(t);
  const changes = new SubscriberStateTable(database, 'T', { initial: false });
  await changes.ready();
  for (const key of ['x', 'y', 'z']) void table.set(key);
  const finished = changes.finish(60_000);
  const keys = [];
  for await (const { key } of changes) keys.push(key);
  t.deepEqual([keys, await finished], [['x', 'y', 'z'], true]);
});

test('finish() during the first listing loses no row', async (t) => {
  const { server, database } = await connected(t);
  await fill(server, 'T|', 20_000);
  const changes = new SubscriberStateTable(database, 'T');
  await changes.ready();
  const finished = changes.finish(60_000);
  let count = 0;
  for await (const _ of changes) count++;
  t.deepEqual([count, await finished], [20_001, true]);
});

test('a diff does not see a later write, and a count of deletions sees an earlier one', async (t) => {
  const { database, table } = await connected(t);
  const saved = await open({ from: fileWith(t, JSON.stringify(ROWS)) });
  const plan = await new Table(database, { tables: ['T'], keys: ['a'] }).planDel();
  const [tuples, , , deletions] = await Promise.all([
    diff(saved, database),
    table.del('a'),
    table.del('b'),
    plan.countDeletions(),
  ]);
  t.deepEqual([tuples, deletions], [[], 0]);
  await database.close();
  await t.throwsAsync(plan.countDeletions(), { message: /closed/ });
});

test('close() ends a followed load that is waiting for input', async (t) => {
  const { server, database } = await connected(t);
  const input = new PassThrough();
  const following = t.throwsAsync(followLoad(database, '-', { stdin: () => input }), { message: /closed/ });
  input.write(line('first'));
  await until(() => server.db().exists('T|first'));
  await database.close();
  input.end(line('late'));
  await following;
  t.is(await server.db().exists('T|late'), 0);
});

test('close() ends a stream of tuples, which opens no connection again', async (t) => {
  const { server, database, table } = await connected(t);
  await fill(server, 'T|', 10);
  const tuples = table.tuples();
  await database.close();
  await t.throwsAsync(tuples.next(), { name: 'InputError', message: /closed/ });
});

test('a load takes a stream of text, and a signal ends it while the stream is silent', async (t) => {
  const { database } = await connected(t);
  t.is((await planLoad(database, '-', { stdin: () => Readable.from([line('k')]) })).size, 1);
  const silent = { stdin: () => new PassThrough(), signal: AbortSignal.timeout(50) };
  await t.throwsAsync(followLoad(database, '-', silent), { name: 'TimeoutError', any: true });
});

test('a slip in a selection does not select everything', async (t) => {
  const { database } = await connected(t);
  for (const [selection, message] of [
    [{ tables: ['T'], keys: [] }, /keys is empty/],
    [{ match: [] }, /match is empty/],
    [{ table: 'T' }, /has no 'table'/],
    [{ tables: ['T'], keys: 'a' }, /array of strings/],
    [undefined, /plain object/],
    [new Set(['Z']), /plain object/],
    [Promise.resolve('Z'), /plain object/],
  ])
    t.throws(() => new Table(database, selection), { name: 'InputError', message });
  await t.throwsAsync(waitFor(database, 'T', { keys: [], for: 'exists' }), { message: /keys is empty/ });
});

test("a plan's options are checked", async (t) => {
  const { table } = await connected(t);
  await t.throwsAsync(table.planSet({ v: 1 }, { via: 'Producer' }), { message: /table or producer/ });
  for (const options of [{ fields: 'v' }, { field: ['v'] }, { keys: ['a'] }])
    await t.throwsAsync(table.planDel(options), { name: 'InputError' });
  await t.throwsAsync(table.planSet({ v: 1 }, { keys: ['a'] }), { name: 'InputError' });
});

test('a row that a glob matched is not brought back once it is deleted', async (t) => {
  const { server, table } = await connected(t);
  const plan = await table.planSet({ v: 2 }, { replace: true });
  await table.del('a');
  await plan.commit();
  t.deepEqual(await server.snapshot(), {});
});

test('a signal or close() ends a load whose tuples have stalled', async (t) => {
  const { server, database } = await connected(t);
  async function* stalling() {
    yield JSON.parse(line('b'));
    await new Promise(() => {});
  }
  await t.throwsAsync(planLoad(database, stalling(), { signal: AbortSignal.timeout(20) }), { any: true });
  const following = t.throwsAsync(followLoad(database, stalling()), {
    message: /closed before the input ended/,
  });
  await until(() => server.db().exists('T|b'));
  await Promise.all([database.close(), following]);
});

test('a load refuses an option or a tuple that it would misread', async (t) => {
  const { database } = await connected(t);
  const tuple = { table: 'T', key: 'k', op: 'SET', fields: { value: '1' } };
  for (const load of [planLoad, followLoad]) {
    await t.throwsAsync(load(database, [tuple], { table: ['U'] }), { message: /has no 'table'/ });
    for (const odd of [{ type: 'hash' }, { db: 4 }, { partial: 'no' }])
      await t.throwsAsync(load(database, [{ ...tuple, ...odd }]), { name: 'InputError' });
  }
  t.is((await planLoad(database, [{ ...tuple, db: null }])).size, 1);
});
