// Redis serves nobody else during a write's step, so a step is bounded by its work.
import test from 'ava';
import { connect, planLoad, Table } from 'swssctl';
import { serverFor } from '../support/server.js';

const rowsOf = (count, width, value) =>
  Array.from({ length: count }, (_, n) => ({
    db: 'CONFIG_DB',
    table: 'T',
    key: `k${n}`,
    op: 'SET',
    fields: Object.fromEntries(Array.from({ length: width }, (__, i) => [`f${i}`, value])),
  }));

async function databaseFor(t) {
  const database = await connect({ socket: (await serverFor(t)).socket });
  t.teardown(() => database.close());
  return database;
}

/** A plan reports its progress once for each step that it sends. */
async function stepsOf(planning) {
  let steps = 0;
  await (await planning).run({ onProgress: () => steps++ });
  return steps;
}

test('a whole configuration goes in at once, and again when all of it changes', async (t) => {
  const database = await databaseFor(t);
  for (const value of ['1', '2']) t.is(await stepsOf(planLoad(database, rowsOf(10_000, 10, value))), 1);
});

test('wide rows go in steps, and those that would not change are not sent', async (t) => {
  const [database, rows] = [await databaseFor(t), rowsOf(2000, 200, '1')];
  t.true((await stepsOf(planLoad(database, rows))) > 10);
  t.true((await stepsOf(planLoad(database, rows))) <= 1);
  const plan = new Table(database, { tables: 'T' }).planSet({ f0: '2' }, { glob: true });
  t.true((await stepsOf(plan)) > 10);
  t.is(await new Table(database, 'T').hget('k1999', 'f0'), '2');
});

test('a few small edits that meet huge rows go in steps too', async (t) => {
  const database = await databaseFor(t);
  await stepsOf(planLoad(database, rowsOf(40, 10_000, '1')));
  t.is(await stepsOf(planLoad(database, rowsOf(40, 1, '2'), { replace: true })), 40);
});
