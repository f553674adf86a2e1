// A wait must end for a state that the database held, and for no other. WAIT_SEED gives a different run.
import { setTimeout as sleep } from 'node:timers/promises';
import test from 'ava';
import fc from 'fast-check';
import { connect, open } from 'swssctl';
import { changeOf } from '../../dist/lib/model/change.js';
import { NamedRows } from '../../dist/lib/swss/tables/named-rows.js';
import { Goal } from '../../dist/lib/swss/wait/goal.js';
import { Judge } from '../../dist/lib/swss/wait/judge.js';
import { waitFor } from '../../dist/lib/swss/wait/wait-for.js';
import { fileWith } from '../support/cli.js';
import { linkTo } from '../support/link.js';
import { fill, seed, serverFor } from '../support/server.js';

const SEED = Number(process.env.WAIT_SEED ?? 1);
const KEYS = ['a', 'b', 'c'];
const count = (state) => state.filter(Boolean).length;
const allUp = (state) => state.every((value) => value === 'up');

/** Each has a state in which it holds. The history comes close to such states, but has none until its end. */
const CASES = [
  {
    options: { keys: KEYS, for: 'st=up' },
    values: ['up', 'up', 'down', ''],
    holds: allUp,
    end: ['up', 'up', 'up'],
  },
  { options: { for: 'st=up' }, values: ['up', 'down'], holds: allUp, end: ['up', 'up', 'up'] },
  {
    options: { for: 'count=2' },
    values: ['up', ''],
    holds: (state) => count(state) === 2,
    end: ['up', '', 'up'],
  },
  { options: { for: 'gone' }, values: ['up', '', ''], holds: (state) => count(state) === 0, end: ['', '', ''] },
  {
    options: { for: 'st=never', failOn: 'count>=3' },
    values: ['up', 'up', ''],
    holds: (state) => count(state) === 3,
    end: ['up', 'down', 'up'],
    outcome: 'failed',
  },
];

async function connectTo(t, target, options) {
  const database = await connect({ socket: target.socket, ...options });
  t.teardown(() => database.close());
  return database;
}

/** Puts the rows into a state in one step, by writing those that differ or by swapping databases. */
async function write(server, state, previous, bySwap) {
  const steps = server.db(bySwap ? 5 : 4).multi();
  for (const [i, key] of KEYS.entries()) {
    if (!bySwap && state[i] === previous?.[i]) continue;
    if (state[i]) steps.hset(`T|${key}`, 'st', state[i]);
    else steps.del(`T|${key}`);
  }
  await (bySwap ? steps.swapdb(4, 5) : steps).exec();
}

const isTrueToHistory = test.macro(async (t, { padding = 0, rules, settings }) => {
  t.timeout(60_000);
  const run = async ({ options, values, holds, end, outcome = 'met' }, i) => {
    const server = await serverFor(t, {}, settings);
    for (const id of [4, 5]) await fill(server, 'PAD|', padding, { id });
    if (rules) await server.addUser(rules);
    const database = await connectTo(t, await linkTo(t, server, { roundTripMs: 10 }), {
      db: 4,
      user: rules && 'u',
    });
    const states = fc.tuple(...KEYS.map(() => fc.constantFrom(...values))).filter((state) => !holds(state));
    const steps = fc.sample(fc.tuple(states, fc.nat(20), fc.nat(60)), {
      seed: SEED + i,
      numRuns: 200,
      unbiased: true,
    });
    const history = [steps[0][0]];
    await write(server, history[0]);
    const waited = waitFor(database, 'T', { ...options, timeout: 40_000 }).then((result) => ({
      outcome: result.outcome,
      held: history.some(holds),
    }));
    for (const [state, pauseMs, die] of [...steps, [end, 0, 1]]) {
      await sleep(pauseMs);
      history.push(state);
      await write(server, state, history.at(-2), die === 0);
    }
    // The state now stays, under writes that never pause. Without scripts, only a pause can prove it.
    const churn = setInterval(() => {
      for (const [n, key] of KEYS.entries()) if (end[n] && !rules) void server.db().hincrby(`T|${key}`, 'n', 1);
    }, 2);
    t.deepEqual(
      await waited.finally(() => clearInterval(churn)),
      { outcome, held: true },
      JSON.stringify(options),
    );
  };
  await Promise.all(CASES.map(run));
});

test.serial('it is true to the history of a small database', isTrueToHistory, {});
test.serial('it is true to the history of a large database', isTrueToHistory, { padding: 13_000 });
test.serial('it is true to the history without scripts', isTrueToHistory, { rules: '-eval' });
test.serial('it is true to the history without notifications', isTrueToHistory, {
  settings: { 'notify-keyspace-events': '' },
});

test.serial('writes all over a large table starve no condition that stays true', async (t) => {
  const server = await serverFor(t);
  await fill(server, 'T|', 20_000);
  const database = await connectTo(t, await linkTo(t, server, { roundTripMs: 20 }));
  let n = 0;
  const churn = setInterval(() => {
    const steps = server.db().pipeline();
    for (const end = n + 10; n < end; n++)
      steps.hincrby(`T|${n % 20_000}`, 'n', 1).hset(`T|new${n}`, 'value', 'v');
    void steps.hincrby('T|7', 'n', 1).exec();
  }, 5);
  t.teardown(() => clearInterval(churn));
  for (const condition of ['value=v', 'count>=20000'])
    t.is((await waitFor(database, 'T', { for: condition, timeout: 20_000 })).outcome, 'met', condition);
});

test.serial('a row that is renamed faster than it can be read still counts', async (t) => {
  const server = await serverFor(t);
  const database = await connectTo(t, await linkTo(t, server, { roundTripMs: 50 }), { db: 4 });
  const waited = waitFor(database, 'T', { for: 'count=1', timeout: 20_000 });
  await sleep(600);
  await seed(server, { 'T|0': { f: '1' } });
  let n = 0;
  const churn = setInterval(() => void server.db().rename(`T|${n}`, `T|${++n}`), 1);
  t.is((await waited.finally(() => clearInterval(churn))).outcome, 'met');
});

test('the result says what stood in the way, and a signal rejects', async (t) => {
  const database = await connectTo(
    t,
    await serverFor(t, { 'T|a': { st: 'up' }, 'T|b': { st: 'down', mtu: '1' } }),
  );
  const result = await waitFor(database, 'T', { keys: KEYS, for: 'st=up', timeout: 0 });
  t.deepEqual(
    [
      result.outcome,
      result.rowCount,
      result.absent.map(({ key }) => key),
      result.culprits.map(({ key, fields }) => [key, fields]),
    ],
    ['timeout', 2, ['c'], [['b', { st: 'down' }]]],
  );
  await t.throwsAsync(waitFor(database, 'T', { for: 'gone', signal: AbortSignal.timeout(100) }), {
    any: true,
    name: 'TimeoutError',
  });
  await t.throwsAsync(waitFor(database, 'T', {}), { name: 'InputError', message: /the option for/ });
});

test('saved rows are refused', async (t) => {
  const saved = await open({ from: fileWith(t, { T: { a: { f: '1' } } }) });
  t.teardown(() => saved.close());
  await t.throwsAsync(waitFor(saved, 'T', { for: 'exists' }), {
    name: 'InputError',
    message: /needs a server/,
  });
});

test('a huge row, which is read in pieces, proves nothing by itself', (t) => {
  const verdictOn = (padding) => {
    const judge = new Judge(new Goal({ for: ['a=1', 'b=1'], any: true }), new NamedRows({}), true);
    const row = ['a', '1', ...Array.from({ length: padding }, (_, n) => [`f${n}`, '']).flat(), 'b', '1'];
    judge.apply(changeOf({ db: 'CONFIG_DB', id: 4, separator: '|' }, 'T|k', row));
    return [judge.apparentVerdict, judge.sureVerdict];
  };
  t.deepEqual(verdictOn(10), ['met', 'met']);
  t.deepEqual(verdictOn(3000), ['met', undefined]);
});
