// The promise under every mix of filters: the selected rows of a replayed stream equal the same dump.
// PROMISE_RUNS and PROMISE_SEED give a longer or a different run.
import { deepStrictEqual } from 'node:assert';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import test from 'ava';
import fc from 'fast-check';
import { debounce, filterFields, mentions, open, SubscriberStateTable, Table, where } from 'swssctl';
import { folderFor } from '../support/cli.js';
import { recording } from '../support/files.js';
import { serverFor } from '../support/server.js';

const RUNS = Number(process.env.PROMISE_RUNS ?? 300);
const seed = Number(process.env.PROMISE_SEED ?? 19);

const PORTS = [2, 3, 4].map((n) => `oid:0x100000000000${n}`);
const HOSTIF = 'SAI_OBJECT_TYPE_HOSTIF:oid:0xd000000000001';
const port = fc.constantFrom(...PORTS);
const key = port.map((oid) => `SAI_OBJECT_TYPE_PORT:${oid}`);
const fields = fc.dictionary(fc.constantFrom('SAI_a', 'SAI_b', 'SAI_c'), fc.constantFrom('1', '2'), {
  minKeys: 1,
  noNullPrototype: true,
});
const stepOf = (weight, op, parts = {}) => ({
  weight,
  arbitrary: fc.record({ op: fc.constant(op), ...parts }),
});
const steps = fc.array(
  fc.oneof(
    stepOf(4, 'create', { key, fields }),
    stepOf(4, 'merge', { key, fields }),
    stepOf(2, 'remove', { key }),
    stepOf(1, 'fail', { key, fields }),
    stepOf(2, 'name', { port }),
    stepOf(1, 'restart'),
    stepOf(3, 'pause'),
  ),
  { minLength: 4, maxLength: 14 },
);
const choices = fc.record({
  selection: fc.constantFrom({}, { keys: ['Ethernet0'] }, { match: ['*PORT:*[23]'] }),
  conditions: fc.subarray(['SAI_a=1', 'SAI_b!=1', 'SAI_[bc]>1'], { maxLength: 2 }),
  texts: fc.constantFrom([], [], ['2']),
  filter: fc.constantFrom(
    {},
    { fields: ['SAI_a'] },
    { fields: ['SAI_b', 'SAI_c'] },
    { ignoreFields: ['SAI_a'] },
  ),
  isDebounced: fc.boolean(),
});

const stagesOf = ({ conditions, texts, filter }) => [
  where(...conditions),
  mentions(...texts),
  filterFields(filter),
];
const nameFields = (oid) => ({ SAI_HOSTIF_ATTR_OBJ_ID: oid, SAI_HOSTIF_ATTR_NAME: 'Ethernet0' });

async function dumped(databases, choice) {
  const rows = {};
  for await (const tuple of new Table(databases, choice.selection).tuples(...stagesOf(choice)))
    rows[tuple.key] = tuple.fields;
  return rows;
}

/** Applies tuples as the manual says, and keeps the rows that are still selected. */
async function selectedRows(tuples, choice, path) {
  writeFileSync(path, tuples.map((tuple) => `${JSON.stringify(tuple)}\n`).join(''));
  const { conditions, texts, filter } = choice;
  const isFiltered = Object.keys(filter).length > 0;
  const rows = await dumped(await open({ from: path, db: 'asic' }), {
    selection: {},
    filter,
    // A filter may hide the fields that decide, and its tuples say `left` instead.
    conditions: isFiltered ? [] : conditions,
    texts: isFiltered ? [] : texts,
  });
  const last = new Map(tuples.flatMap((tuple) => (tuple.error ? [] : [[tuple.key, tuple]])));
  return Object.fromEntries(Object.entries(rows).filter(([name]) => !last.get(name).left));
}

function follow(databases, choice, quietMs) {
  const stages = [...stagesOf(choice), ...(choice.isDebounced ? [debounce(quietMs)] : [])];
  return new SubscriberStateTable(databases, choice.selection, { stages });
}

async function collect(subscriber) {
  const tuples = [];
  for await (const tuple of subscriber) tuples.push(tuple);
  return tuples;
}

function recorded(plan) {
  let seconds = 1;
  const attributes = (row) =>
    Object.entries(row)
      .map((pair) => `|${pair.join('=')}`)
      .join('');
  const linesOf = ({ op, key: name, fields: row, port: oid }) =>
    ({
      create: () => [`c|${name}${attributes(row)}`],
      merge: () => [`s|${name}${attributes(row)}`],
      remove: () => [`r|${name}`],
      fail: () => [`s|${name}${attributes(row)}`, 'E|SAI_STATUS_FAILURE'],
      name: () => [`c|${HOSTIF}${attributes(nameFields(oid))}`],
      restart: () => ['a|INIT_VIEW'],
      pause: () => ((seconds += 2), []),
    })[op]();
  return recording(
    '1 a|INIT_VIEW',
    ...plan.flatMap((step) => linesOf(step).map((line) => `${seconds} ${line}`)),
  );
}

const on = (op, row) => ({ op, key: `SAI_OBJECT_TYPE_PORT:${PORTS[0]}`, fields: row });
const debounced = (conditions, filter) => ({ selection: {}, conditions, texts: [], filter, isDebounced: true });

/** Chance seldom finds these: a partial row turns out to be whole, and a row is deleted unseen and comes back. */
const EXAMPLES = [
  [[on('merge', { SAI_a: '1' }), on('create', { SAI_a: '1' })], debounced(['SAI_b!=1'], {})],
  [
    [
      on('create', { SAI_a: '1', SAI_b: '2' }),
      on('merge', { SAI_b: '1' }),
      on('pause'),
      on('remove'),
      on('create', { SAI_a: '1', SAI_b: '2' }),
    ],
    debounced(['SAI_b>1'], { fields: ['SAI_a'] }),
  ],
];

test.serial('it holds for a recording', async (t) => {
  const [path, saved] = ['sairedis.rec', 'saved'].map((name) => join(folderFor(t), name));
  let rowsSeen = 0;
  const property = fc.asyncProperty(steps, choices, async (plan, choice) => {
    writeFileSync(path, recorded(plan));
    const tuples = await collect(follow(await open({ from: path, db: 'asic' }), choice, 1000));
    const rows = await dumped(await open({ from: path, db: 'asic' }), choice);
    deepStrictEqual(await selectedRows(tuples, choice, saved), rows);
    rowsSeen += Object.keys(rows).length;
  });
  await fc.assert(property, { seed, numRuns: RUNS * 4, examples: EXAMPLES });
  t.true(rowsSeen > RUNS);
});

test.serial('it holds for a live switch', async (t) => {
  const [server, saved] = [await serverFor(t), join(folderFor(t), 'saved')];
  const [redis, databases] = [server.db(1), await open({ socket: server.socket, db: 'asic' })];
  t.teardown(() => databases.close());
  const perform = ({ op, key: name, fields: row, port: oid }) =>
    ({
      create: () => redis.multi().del(`ASIC_STATE:${name}`).hset(`ASIC_STATE:${name}`, row).exec(),
      merge: () => redis.hset(`ASIC_STATE:${name}`, row),
      remove: () => redis.del(`ASIC_STATE:${name}`),
      fail: () => redis.hdel(`ASIC_STATE:${name}`, ...Object.keys(row)),
      name: () => redis.hset(`ASIC_STATE:${HOSTIF}`, nameFields(oid)),
      restart: () => redis.flushdb(),
      pause: () => sleep(5),
    })[op]();
  let rowsSeen = 0;
  const property = fc.asyncProperty(steps, choices, async (plan, choice) => {
    await redis.flushdb();
    for (const step of plan.slice(0, 3)) await perform(step);
    const subscriber = follow(databases, choice, 3);
    const reading = collect(subscriber);
    await subscriber.ready();
    for (const step of plan.slice(3)) await perform(step);
    await subscriber.finish(10_000);
    const tuples = await reading;
    const rows = await dumped(databases, choice);
    deepStrictEqual(await selectedRows(tuples, choice, saved), rows);
    rowsSeen += Object.keys(rows).length;
  });
  await fc.assert(property, { seed, numRuns: RUNS });
  t.true(rowsSeen > RUNS / 4);
});
