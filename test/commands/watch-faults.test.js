import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import test from 'ava';
import { onTerminal, replay, start, watching } from '../support/cli.js';
import { linkTo } from '../support/link.js';
import { fill, freePort, seed, serverFor, until } from '../support/server.js';

const ROWS = { 'T|a': { f: '1' }, 'T|b': { f: '2' } };

async function converges(t, watch, server) {
  await watch.until(async () => isDeepStrictEqual(replay(watch.tuples), await server.snapshot()));
  t.is(watch.status, undefined);
}

const givesDel = test.macro(async (t, ...commands) => {
  const server = await serverFor(t, ROWS);
  const watch = await watching(t, server);
  for (const command of commands) await server.db().call(...command.split(' '));
  await watch.until(({ ops }) => ops.includes('DEL T|a'));
  t.like(
    watch.tuples.find(({ op, key }) => op === 'DEL' && key === 'a'),
    { prev: { f: '1' } },
  );
  await converges(t, watch, server);
});

test('expiry gives a DEL', givesDel, 'PEXPIRE T|a 20');
test(
  'eviction gives a DEL',
  givesDel,
  'CONFIG SET maxmemory-policy allkeys-random',
  'CONFIG SET maxmemory 1',
  'PING',
);
test('a rename gives a DEL', givesDel, 'RENAME T|a T|c');
test('a move gives a DEL', givesDel, 'MOVE T|a 5');
test('a string over a row gives a DEL', givesDel, 'SET T|a text');
test('a sorted set over a row gives a DEL', givesDel, 'ZADD z 1 x', 'ZUNIONSTORE T|a 1 z');
test('FLUSHDB gives a DEL', givesDel, 'FLUSHDB');
test('FLUSHALL gives a DEL', givesDel, 'FLUSHALL');

test('a restored row is noticed', async (t) => {
  const server = await serverFor(t, ROWS);
  const watch = await watching(t, server);
  await server.db().call('RESTORE', 'T|c', 0, await server.db().callBuffer('DUMP', 'T|a'));
  await converges(t, watch, server);
});

test('a resync after SWAPDB gives only what differs, between GAP and SYNCED', async (t) => {
  const server = await serverFor(t, ROWS);
  await seed(server, { 'T|a': { f: '1' }, 'T|c': { f: '3' } }, 5);
  const watch = await watching(t, server);
  await server.db().swapdb(4, 5);
  await watch.synced(2);
  t.deepEqual(watch.ops.slice(3), ['GAP', 'SET T|c', 'DEL T|b', 'SYNCED']);
  t.deepEqual(
    watch.tuples.slice(4, 6).map(({ cause }) => cause),
    ['resync', 'resync'],
  );
});

const recovers = test.macro(async (t, message, fault, settings = {}) => {
  const server = await serverFor(t, ROWS, settings);
  await server.db().save();
  const watch = await watching(t, server);
  await fault(server, watch);
  await watch.synced(2);
  await watch.until(({ stderr }) => message.test(stderr));
  await server.db().hset('T|b', 'f', 'new');
  await converges(t, watch, server);
  t.deepEqual(watch.ops.slice(3), ['GAP', 'SYNCED', 'SET T|b']);
});

test('a killed subscriber is replaced', recovers, /was lost; reconnecting/, (server) =>
  server.killClients('subscriber'),
);
test('a killed reader is replaced', recovers, /was lost; reconnecting/, (server) =>
  server.killClients('reader'),
);

test('a frozen server is waited for', recovers, /did not answer/, async (server, watch) => {
  server.freeze();
  await watch.sees('did not answer');
  server.thaw();
});

test(
  'a busy server is waited for, and no read becomes a DEL',
  recovers,
  /BUSY/,
  async (server, watch) => {
    const script = server
      .client()
      .eval('while true do end', 0)
      .catch(() => {});
    await watch.sees('BUSY');
    await server.db().call('SCRIPT', 'KILL');
    await script;
  },
  { 'lua-time-limit': 50 },
);

test('a restart is waited for while it loads', recovers, /LOADING/, async (server) => {
  await fill(server, 'PAD:', 1500, { id: 9, value: 'x'.repeat(15) });
  await server.db().save();
  await server.crash();
  await server.launch({ 'key-load-delay': 1000, 'loading-process-events-interval-bytes': 1024 });
});

test('notifications turned off are made up for by rescans, and left off', async (t) => {
  const server = await serverFor(t, ROWS);
  const watch = await watching(t, server, ['--enable-notifications']);
  await server.db().call('CONFIG', 'SET', 'notify-keyspace-events', '');
  await watch.sees('notifications are off; using a paced rescan');
  await server.db().multi().del('T|a').hset('T|c', 'f', 3).exec();
  await converges(t, watch, server);
  t.is((await server.db().call('CONFIG', 'GET', 'notify-keyspace-events'))[1], '');
});

test('notifications turned off for an instant lose nothing', async (t) => {
  const server = await serverFor(t, ROWS);
  const watch = await watching(t, server);
  await server
    .db()
    .multi()
    .config('SET', 'notify-keyspace-events', '')
    .del('T|a')
    .config('SET', 'notify-keyspace-events', 'AKE')
    .exec();
  await converges(t, watch, server);
});

test('resetting the statistics hides no change, even twice running', async (t) => {
  const server = await serverFor(t, ROWS);
  const watch = await watching(t, server);
  for (const n of [2, 3, 4]) {
    await server.db().multi().swapdb(4, 5).config('RESETSTAT').exec();
    await watch.synced(n);
    await converges(t, watch, server);
  }
});

const underAcl = test.macro(async (t, rules, mode) => {
  const server = await serverFor(t, ROWS);
  await server.addUser(...rules.split(' '));
  const watch = await watching(t, server, ['--user', 'u']);
  await watch.until(({ stderr }) => mode.test(stderr));
  await seed(server, { 'T|swapped': { f: '5' } }, 5);
  for (const command of ['HSET T|c f 3', 'SWAPDB 4 5', 'FLUSHDB']) {
    await server.db().call(...command.split(' '));
    await converges(t, watch, server);
  }
});

test('it converges without CONFIG', underAcl, '-config', /CONFIG is denied.*paced rescan/);
test('it converges without INFO', underAcl, '-info', /INFO is denied.*paced rescan/);
test('it converges without CLIENT', underAcl, '-client', /polling for flushes/);
test('it converges without EVAL', underAcl, '-eval', /EVAL is denied/);
test('it converges without channels', underAcl, 'resetchannels', /subscribing to keyspace events is denied/);
test('it converges with reads alone', underAcl, '-@all +select +scan +hgetall', /paced rescan/);

const outlastsDenial = test.macro(async (t, rule, message, args = []) => {
  const server = await serverFor(t, ROWS);
  await server.addUser();
  const watch = await watching(t, server, ['--user', 'u', ...args]);
  await server.addUser(rule);
  await server.db(6).hset('T|b', 'f', '2');
  await server.db().hset('T|a', 'f', 'new');
  await watch.sees(message);
  await server.addUser();
  await converges(t, watch, server);
  t.false(watch.stdout.includes('DEL'));
});

test('a read that is denied for a while never becomes a DEL', outlastsDenial, '-hgetall', 'NOPERM');
test(
  'a SELECT that is denied for a while never gives the rows of another database',
  outlastsDenial,
  '-select',
  'SELECT',
  ['-d', 'config,state'],
);

test("a replica's full resync is noticed", async (t) => {
  const port = await freePort();
  await serverFor(t, { 'T|primary': { f: '1' } }, { port, 'repl-diskless-sync-delay': 0 });
  const replica = await serverFor(t, ROWS);
  const watch = await watching(t, replica);
  await replica.db().call('REPLICAOF', '127.0.0.1', port);
  await watch.sees('primary');
  await converges(t, watch, replica);
});

test('a keymiss event does not make it loop', async (t) => {
  const server = await serverFor(t, ROWS, { 'notify-keyspace-events': 'AKEm' });
  const watch = await watching(t, server);
  await server.db().del('T|a');
  await watch.sees('DEL');
  await watch.stop();
  t.is((await server.calls()).hlen, 3);
});

/** Writes 200,000 times to 2,000 keys while the reader is away. */
async function staysHarmless(t, server) {
  const buffered = async () =>
    (await server.swssctlClients()).reduce((sum, line) => sum + Number(/omem=(\d+)/.exec(line)[1]), 0);
  // In parts, so that a busy machine does not make the subscriber fall behind.
  for (let part = 0; part < 10; part++) {
    await fill(server, 'T|', 20_000, { keys: 2000, value: String(part).repeat(100) });
    await until(async () => (await buffered()) < 1_000_000);
  }
  await server.db().hset('T|last', 'f', 'finished');
  t.true((await buffered()) < 1_000_000);
}

test.serial('a stalled pipe costs the server nothing, and gets the final state', async (t) => {
  const server = await serverFor(t);
  const watch = await watching(t, server);
  watch.child.stdout.pause();
  await staysHarmless(t, server);
  watch.child.stdout.resume();
  await watch.sees('finished');
  await converges(t, watch, server);
  t.true(watch.lines.length < 15_000);
  t.is(watch.stderr, '');
});

test.serial('Ctrl-S costs the server nothing', async (t) => {
  const server = await serverFor(t, ROWS);
  const terminal = onTerminal(t, server, 'exec swssctl watch');
  await terminal.sees('f=2');
  terminal.type('\x13');
  await staysHarmless(t, server);
  t.false(terminal.screen.includes('finished'));
  terminal.type('\x11');
  await terminal.sees('finished');
  t.false(terminal.screen.includes('reconnecting'));
});

test.serial('Ctrl-Z drops the connections, and resuming resyncs', async (t) => {
  const server = await serverFor(t, ROWS);
  const watch = await watching(t, server);
  watch.child.kill('SIGTSTP');
  await until(() => readFileSync(`/proc/${watch.child.pid}/stat`, 'utf8').includes(') T '));
  await until(async () => (await server.swssctlClients()).length === 0);
  await staysHarmless(t, server);
  watch.child.kill('SIGCONT');
  await watch.synced(2);
  await converges(t, watch, server);
});

test('settings that are set again and again cause no rescan of a large table', async (t) => {
  const server = await serverFor(t);
  await fill(server, 'T|', 20_000);
  await watching(t, server, ['--no-initial']);
  const { scan } = await server.calls();
  for (const times of [1, 1, 2, 3]) {
    for (let i = 0; i < times; i++) await server.db().call('CONFIG', 'SET', 'notify-keyspace-events', 'KEA');
    await sleep(600);
  }
  t.is((await server.calls()).scan, scan);
});

test('a huge row that is written all the time is seldom read, and ends right', async (t) => {
  const fields = Object.fromEntries(Array.from({ length: 40_000 }, (_, n) => [`f${n}`, 'v']));
  const server = await serverFor(t, { 'T|huge': fields });
  const watch = await watching(t, server, ['--field', 'f0']);
  const started = performance.now();
  for (let n = 1; n <= 40; n++) await Promise.all([server.db().hset('T|huge', 'f0', `v${n}`), sleep(50)]);
  await watch.sees('"v40"');
  t.true((await server.calls()).hlen <= 2 + (performance.now() - started) / 800);
});

/** Runs `write` twenty times a second until told to stop, and then gives the most that Redis held for us. */
function flood(server, write) {
  const state = { isOver: false };
  const most = (async () => {
    let bytes = 0;
    while (!state.isOver) {
      const [lines] = await Promise.all([server.swssctlClients(), write(), sleep(50)]);
      bytes = Math.max(bytes, ...lines.map((line) => Number(/omem=(\d+)/.exec(line)[1])));
    }
    return bytes;
  })();
  return () => Object.assign(state, { isOver: true }) && most;
}

const SLOW_LINK = { bitsPerSecond: 2_000_000, roundTripMs: 20, window: 128 * 1024 };

test.serial(
  'a database that outruns the link is rescanned, holds up no other, and is followed again',
  async (t) => {
    t.timeout(90_000);
    const server = await serverFor(t, ROWS);
    const watch = await watching(t, await linkTo(t, server, SLOW_LINK), ['-d', 'config,state']);
    const stop = flood(server, () => fill(server, 'BUSY|', 500, { id: 6, keys: 200, value: Date.now() }));
    await watch.sees('too many writes in STATE_DB to follow each one; using a paced rescan');
    await server.db().hset('T|a', 'f', 'quiet');
    await watch.sees('quiet');
    t.like(
      watch.tuples.findLast(({ table }) => table === 'T'),
      { cause: 'event' },
    );
    t.true((await stop()) < 8_000_000);
    t.regex(watch.stderr, /fell behind/);
    t.true(watch.ops.includes('GAP'));
    await watch.sees('following keyspace events again');
    await converges(t, watch, {
      snapshot: async () => ({ ...(await server.snapshot()), ...(await server.snapshot(6)) }),
    });
  },
);

test.serial('pubsub subscribe hangs up on messages that outrun the link', async (t) => {
  const server = await serverFor(t);
  const subscribe = start(t, await linkTo(t, server, SLOW_LINK), ['pubsub', 'subscribe', 'news']);
  await until(async () => (await server.calls()).subscribe > 0);
  const stop = flood(server, () =>
    server.db().eval("for i = 1, 50 do redis.call('PUBLISH', 'news', ARGV[1]) end", 0, 'x'.repeat(1000)),
  );
  await subscribe.sees('subscribed again');
  t.true((await stop()) < 8_000_000);
  t.regex(subscribe.stderr, /fell behind.*messages may have been lost/);
});
