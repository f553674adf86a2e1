// The promise: once writes and faults stop, the tuples add up to the database's rows.
// FAULT_ROUNDS and FAULT_SEED give a longer or a different run.
import { isDeepStrictEqual } from 'node:util';
import test from 'ava';
import fc from 'fast-check';
import { connect, SubscriberStateTable } from 'swssctl';
import { serverFor, until } from '../../support/server.js';

const ROUNDS = Number(process.env.FAULT_ROUNDS ?? 25);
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
  command('MOVE', key, 5),
  command('PEXPIRE', key, small),
  command('SUNIONSTORE', key, 'members'),
);

const silent = fc.constantFrom(['FLUSHDB'], ['FLUSHALL'], ['SWAPDB', 4, 5], ['CONFIG', 'RESETSTAT'], ['SAVE']);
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
const steps = fc.array(fc.oneof({ weight: 5, arbitrary: write }, fault), { maxLength: 30, size: 'max' });
const round = fc.tuple(steps, fault, steps).map(([before, certain, after]) => [...before, certain, ...after]);

test('the stream converges under random writes and faults', async (t) => {
  t.timeout(60_000 + ROUNDS * 10_000);
  const server = await serverFor(t);
  const database = await connect({ socket: server.socket });
  t.teardown(() => database.close());
  const subscriber = new SubscriberStateTable(database, ['T', 'U']);
  await subscriber.ready();

  const replayed = {};
  const wrongPrev = [];
  let stall;
  const reading = (async () => {
    for await (const { table, key: name, op, fields, prev } of subscriber) {
      if (!isDeepStrictEqual(prev, replayed[`${table}|${name}`])) wrongPrev.push({ name, op, prev });
      if (op === 'SET') replayed[`${table}|${name}`] = fields;
      else delete replayed[`${table}|${name}`];
      await stall?.promise;
    }
  })();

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
      if (step[0] === 'SUNIONSTORE') await server.db().sadd('members', 'x');
      // A write of the wrong type fails, which is part of the mix.
      await server
        .db()
        .call(...step)
        .catch(() => {});
    }
  };
  const matches = async () => {
    const rows = Object.entries(await server.snapshot()).filter(([name]) => /^[TU]\|/.test(name));
    return isDeepStrictEqual(replayed, Object.fromEntries(rows));
  };

  const differed = [];
  for (const [i, planned] of fc.sample(round, { seed: SEED, numRuns: ROUNDS }).entries()) {
    for (const step of planned) await perform(step);
    stall?.end();
    stall = undefined;
    await until(matches, undefined, 10_000).catch(() =>
      differed.push(`round ${i}: ${planned.map((step) => [step].flat().join(' ')).join('; ')}`),
    );
    await server.db().call('CONFIG', 'SET', 'notify-keyspace-events', 'AKE');
  }
  subscriber.close();
  await reading;
  t.log(`${differed.length} of ${ROUNDS} rounds differed (seed ${SEED}, Redis ${server.version})`);
  t.deepEqual(differed, []);
  t.deepEqual(wrongPrev, []);
});
