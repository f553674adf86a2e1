// The promise: once writes and faults stop, the tuples add up to the database's rows.
// FAULT_ROUNDS and FAULT_SEED give a longer or a different run.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import test from 'ava';
import fc from 'fast-check';
import { SubscriberStateTable } from 'swssctl';
import { open } from '../../../dist/lib/sources/open.js';
import { seed, serverFor, until } from '../../support/server.js';

const ROUNDS = Number(process.env.FAULT_ROUNDS ?? 15);
const SEED = Number(process.env.FAULT_SEED ?? 20_270_104);

const key = fc.constantFrom('T|a', 'T|b', 'T|c', 'T|d|e', 'T|*', 'U|a', 'OTHER|a');
const small = fc.constantFrom('1', '2', '3');
const command = (...parts) =>
  fc.tuple(...parts.map((part) => (typeof part === 'object' ? part : fc.constant(part))));

const write = fc.oneof(
  { weight: 8, arbitrary: command('HSET', key, small, small) },
  command('HDEL', key, small),
  command('HINCRBY', key, small, 1),
  command('DEL', key),
  command('SET', key, 'text'),
  command('RENAME', key, key),
  command('MOVE', key, fc.constantFrom(4, 6)),
  command('PEXPIRE', key, small),
  command('SUNIONSTORE', key, 'members'),
);

const silent = fc.constantFrom(
  ['FLUSHDB'],
  ['FLUSHALL'],
  ['SWAPDB', 4, 5],
  ['SWAPDB', 4, 6],
  ['CONFIG', 'RESETSTAT'],
  ['SAVE'],
);
const notifications = command(
  'CONFIG',
  'SET',
  'notify-keyspace-events',
  fc.constantFrom('', 'Kh', 'AKE', 'AKE'),
);
const fault = fc.oneof(
  silent,
  notifications,
  fc.constantFrom('kill reader', 'kill subscriber', 'restart', 'freeze', 'stall'),
);
const placedWrite = fc.tuple(fc.constantFrom(4, 6), write).map(([id, step]) => [id, ...step]);
const steps = fc.array(fc.oneof({ weight: 5, arbitrary: placedWrite }, fault), { maxLength: 30, size: 'max' });
const round = fc.tuple(steps, fault, steps).map(([before, certain, after]) => [...before, certain, ...after]);

const DATABASES = { CONFIG_DB: 4, STATE_DB: 6 };
const FIRST_ROWS = { 'T|a': { 1: '1' }, 'U|a': { 2: '2' } };

const converges = test.macro(async (t, { initial, seed: seedOfRun }) => {
  t.timeout(60_000 + ROUNDS * 10_000);
  const server = await serverFor(t);
  const replayed = {};
  for (const [db, id] of Object.entries(DATABASES)) {
    await seed(server, FIRST_ROWS, id);
    replayed[db] = initial ? {} : { ...FIRST_ROWS };
  }
  const databases = await open({ socket: server.socket, db: Object.keys(DATABASES) });
  t.teardown(() => databases.close());
  let synced = false;
  const onMarker = () => (synced = true);
  const subscriber = new SubscriberStateTable(databases, ['T', 'U'], { initial, onMarker });

  const wrongPrev = [];
  let stall;
  const reading = (async () => {
    for await (const { db, table, key: name, op, fields, prev } of subscriber) {
      const rows = replayed[db];
      if (!isDeepStrictEqual(prev, rows[`${table}|${name}`])) wrongPrev.push({ db, name, op, prev });
      if (op === 'SET') rows[`${table}|${name}`] = fields;
      else delete rows[`${table}|${name}`];
      await stall?.promise;
    }
  })();
  await until(() => synced);

  const perform = async (step) => {
    if (step === 'restart') {
      await server.crash();
      await server.launch();
      await until(() =>
        server
          .client()
          .dbsize()
          .then(
            () => true,
            () => false,
          ),
      );
    } else if (step === 'freeze') {
      server.freeze();
      await new Promise((resolve) => setTimeout(resolve, 20));
      server.thaw();
    } else if (step === 'stall') {
      stall ??= {};
      stall.promise ??= new Promise((resolve) => (stall.end = resolve));
    } else if (typeof step === 'string') await server.killClients(step.slice('kill '.length)).catch(() => {});
    else {
      const [id, ...words] = typeof step[0] === 'number' ? step : [4, ...step];
      if (words[0] === 'SUNIONSTORE') await server.db(id).sadd('members', 'x');
      // A write of the wrong type fails, which is part of the mix.
      await server
        .db(id)
        .call(...words)
        .catch(() => {});
    }
  };
  const matches = async () => {
    for (const [db, id] of Object.entries(DATABASES)) {
      const rows = Object.entries(await server.snapshot(id)).filter(([name]) => /^[TU]\|/.test(name));
      if (!isDeepStrictEqual(replayed[db], Object.fromEntries(rows))) return false;
    }
    return true;
  };
  /** A match may be luck, with a wrong tuple still on its way. So the stream is run dry, and must still match. */
  const matchesAndStays = async () => {
    await sleep(10);
    await until(matches, undefined, 10_000);
    await subscriber.feed.catchUp();
    await sleep(20);
    if (!(await matches())) throw new Error('it did not stay right');
  };

  const differed = [];
  for (const [i, planned] of fc.sample(round, { seed: seedOfRun, numRuns: ROUNDS }).entries()) {
    for (const step of planned) await perform(step);
    stall?.end();
    stall = undefined;
    await matchesAndStays().catch(() =>
      differed.push(`round ${i}: ${planned.map((step) => [step].flat().join(' ')).join('; ')}`),
    );
    await server.db().call('CONFIG', 'SET', 'notify-keyspace-events', 'AKE');
  }
  subscriber.close();
  await reading;
  t.log(`${differed.length} of ${ROUNDS} rounds differed (seed ${seedOfRun}, Redis ${server.version})`);
  t.deepEqual(differed, []);
  t.deepEqual(wrongPrev, []);
});

test('the stream converges under random writes and faults', converges, { initial: true, seed: SEED });
test('it converges without the first listing too', converges, { initial: false, seed: SEED + 1 });
