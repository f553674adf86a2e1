// What a subscriber costs the server when the writes are too many.
import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { Link } from '../test/support/link.js';
import { fill, seed, until } from '../test/support/server.js';
import { aclRule } from './data.js';
import { BIN, cpuSeconds, median, Run } from './measure.js';

const ROWS = 200_000;
const NARROW_LINK = { bitsPerSecond: 2_000_000, roundTripMs: 50 };

const through = ({ socket }, ...args) => [process.execPath, BIN, '-s', socket, ...args];
const say = (name, text) => console.log(`${name.padEnd(46)}${text}`);
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

async function overLink(bench, settings, work) {
  const link = await Link.start(bench.server, settings);
  return work(link).finally(() => link.stop());
}

async function synced(target, ...args) {
  const run = new Run(through(target, 'watch', '--markers', ...args));
  await until(() => run.endsNear('SYNCED'));
  return run;
}

/** Samples what Redis holds for swssctl. The function that it gives stops that, and gives the peak. */
function sampleBuffers(server) {
  const state = { peak: 0, isOver: false };
  const sampling = (async () => {
    for (; !state.isOver; await sleep(20)) {
      const held = (await server.swssctlClients()).map((line) => Number(/omem=(\d+)/.exec(line)[1]));
      state.peak = Math.max(
        state.peak,
        held.reduce((sum, bytes) => sum + bytes, 0),
      );
    }
  })();
  return async () => {
    state.isOver = true;
    await sampling;
    return state.peak;
  };
}

/** Calls `write` every `ms`, until the function that it gives is called. */
function repeat(ms, write) {
  let round = 0;
  const timer = setInterval(() => write(round++), ms);
  return () => clearInterval(timer);
}

/** 10,000 writes a second to 1,000 rows of 40 counters, and a config change every second. */
export async function watchNarrowLink(bench) {
  const { server } = bench;
  await bench.empty();
  const counters = Object.fromEntries(
    Array.from({ length: 40 }, (_, n) => [`SAI_PORT_STAT_${n}`, 1_000_000 + n]),
  );
  await overLink(bench, NARROW_LINK, async (link) => {
    await seed(
      server,
      Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`COUNTERS:oid:0x1000000000${n}`, counters])),
      2,
    );
    const run = await synced(link, '-d', 'config,counters');
    const peak = sampleBuffers(server);
    const stop = repeat(100, (round) =>
      fill(server, 'COUNTERS:oid:0x1000000000', 1000, { id: 2, value: round }),
    );
    const sent = [];
    for (let n = 0; n < 25; n++) {
      await sleep(1000);
      sent.push(performance.now());
      await server.db().hset(`PORT|Ethernet${n}`, 'mtu', 9100);
    }
    await sleep(4000);
    stop();
    await run.stop();
    const lines = [...run.lines()].filter(([line]) => line.includes('"PORT"'));
    const delays = sent.map(
      (at, n) => ((lines.find(([line]) => line.includes(`"Ethernet${n}"`))?.[1] ?? Infinity) - at) / 1000,
    );
    say(
      '10,000 writes a second at 2 Mbit/s',
      `Redis held ${megabytes(await peak())}; config changes took ${median(delays).toFixed(1)} s, at worst ${Math.max(...delays).toFixed(1)} s`,
    );
  });
}

export async function pubsubNarrowLink(bench) {
  await overLink(bench, NARROW_LINK, async (link) => {
    const run = new Run(through(link, 'pubsub', 'subscribe', 'news'));
    const peak = sampleBuffers(bench.server);
    const script = "for i = 1, 1000 do redis.call('PUBLISH', 'news', ARGV[1]) end";
    const stop = repeat(100, () => bench.server.db().eval(script, 0, 'x'.repeat(64)));
    await sleep(20_000);
    stop();
    say('10,000 messages a second at 2 Mbit/s', `Redis held ${megabytes(await peak())}`);
    await run.stop();
  });
}

export async function watchFastWriter(bench) {
  const { server } = bench;
  await bench.empty();
  const run = await synced(server);
  const peak = sampleBuffers(server);
  const before = (await server.calls()).hset ?? 0;
  const script = "for i = 1, 5000 do redis.call('HSET', 'COUNTERS|oid:0x1000000000' .. i, 'n', i) end";
  const writer = spawn('redis-cli', ['-s', server.socket, '-n', '4', '-r', '-1', 'EVAL', script, '0'], {
    stdio: 'ignore',
  });
  await sleep(10_000);
  writer.kill();
  const rate = Math.round(((await server.calls()).hset - before) / 10);
  say(`${rate.toLocaleString('en-US')} local writes a second`, `Redis held ${megabytes(await peak())}`);
  await run.stop();
}

/** The share of a core that Redis uses while `write` is called every `ms`. */
async function serverShare(server, seconds, ms, write) {
  const stop = repeat(ms, write);
  const before = cpuSeconds(server.pid);
  await sleep(seconds * 1000);
  stop();
  return `Redis used ${(((cpuSeconds(server.pid) - before) / seconds) * 100).toFixed(2)}% of a core`;
}

export async function watchSettings(bench) {
  const { server } = bench;
  await bench.hold(ROWS, aclRule);
  const run = await synced(server, '--no-initial');
  const set = () => server.db().call('CONFIG', 'SET', 'notify-keyspace-events', 'KEA');
  const { scan } = await server.calls();
  const share = await serverShare(server, 30, 3000, () => Promise.all([set(), set()]));
  say('200,000 rows, 40 CONFIG SETs a minute', `${share}, with ${(await server.calls()).scan - scan} SCANs`);
  await run.stop();
}

export async function watchHugeRow(bench) {
  const { server } = bench;
  await bench.empty();
  const oids = (start) =>
    Array.from({ length: 1000 }, (_, n) => [`oid:0x${5e12 + start + n}`, `oid:0x${4e12 + n}`]);
  for (let start = 0; start < 100_000; start += 1000) await server.db().hset('VIDTORID', ...oids(start).flat());
  const run = await synced(server, 'VIDTORID', '--field', 'n');
  const share = await serverShare(server, 15, 100, (round) => server.db().hset('VIDTORID', 'n', round));
  say('100,000 fields, written 10 times a second', share);
  await run.stop();
}
