// The workloads that have a stated target.
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../test/support/server.js';
import { checkRows, finalRows } from './bench.js';
import { aclRule, counters, fieldByField, pipeInto, wholeRows, writeCommands } from './data.js';
import { cpuSeconds, inTurn, median, percentile, report, Run, times, withServerCpu } from './measure.js';

const ROWS = 200_000;

/** A run of its own, because the garbage of a check would compete with the next timed run. */
export async function checkDump(command, count, rowOf = aclRule) {
  checkRows(finalRows(await new Run(command).done).rows, count, rowOf);
}

export async function dump(bench) {
  await bench.hold(ROWS, aclRule);
  const commands = [bench.baseline('dump'), bench.swssctl('dump', 'ACL_RULE')];
  const [theirs, ours] = await inTurn(
    bench.rounds,
    commands.map((command) => bench.timed(command)),
  );
  for (const command of commands) await checkDump(command, ROWS);
  report('dump 200,000 rows: baseline', theirs);
  report('dump 200,000 rows', ours, `${times(theirs, ours)} the baseline; target 4.5x`);
}

export async function wide(bench) {
  await bench.hold(5000, counters);
  const commands = [bench.baseline('dump', 'COUNTERS'), bench.swssctl('dump', 'COUNTERS')];
  const [theirs, ours] = await inTurn(
    bench.rounds,
    commands.map((command) => bench.timed(command)),
  );
  for (const command of commands) await checkDump(command, 5000, counters);
  report('dump 5,000 rows of 120 counters: baseline', theirs);
  report(
    'dump 5,000 rows of 120 counters',
    ours,
    `${(theirs.seconds / ours.seconds).toFixed(2)}x the baseline; target 1x`,
  );
}

export async function startWatcher(bench, command) {
  const run = new Run(command);
  await until(async () => (await bench.server.db().call('PUBSUB', 'NUMPAT')) > 0);
  await sleep(200);
  return run;
}

function burstInto(bench, command, file, count) {
  return async () => {
    await bench.empty();
    const run = await startWatcher(bench, command);
    const started = performance.now();
    const { serverCpu } = await withServerCpu(bench.server, async () => {
      await pipeInto(bench.server, file);
      await until(() => performance.now() - run.times.at(-1) > 300, undefined, 300_000);
      return run.stop();
    });
    const { rows, completedAt } = finalRows(run);
    checkRows(rows, count, aclRule);
    return { seconds: (completedAt - started) / 1000, peakMb: run.peakMb, serverCpu };
  };
}

async function compareBursts(bench, name, count, commandsOf, target) {
  const file = writeCommands(bench.path('burst.resp'), count, commandsOf);
  const commands = [bench.baseline('watch'), bench.swssctl('watch', 'ACL_RULE')];
  const [theirs, ours] = await inTurn(
    bench.rounds,
    commands.map((command) => burstInto(bench, command, file, count)),
  );
  report(`${name}: baseline`, theirs);
  report(name, ours, `${times(theirs, ours)} the baseline; target ${target}`);
}

export const burst = (bench) => compareBursts(bench, 'burst of 200,000 rows', ROWS, wholeRows(aclRule), '3.3x');

export const fields = (bench) =>
  compareBursts(bench, 'field burst of 50,000 rows', 50_000, fieldByField(aclRule), '4x');

export async function latency(bench) {
  for (const [name, command] of [
    ['latency: baseline', bench.baseline('watch')],
    ['latency', bench.swssctl('watch', 'ACL_RULE')],
  ]) {
    await bench.empty();
    const run = await startWatcher(bench, command);
    const sent = [];
    for (let n = 0; n < 1000; n++) {
      sent.push(performance.now());
      await bench.server.db().hset(...aclRule(n));
      await sleep(10);
    }
    await run.stop();
    checkRows(finalRows(run).rows, sent.length, aclRule);
    const delays = Array.from(run.lines(), ([, time], n) => time - sent[n]);
    console.log(
      `${name.padEnd(46)}median ${median(delays).toFixed(2)} ms, 99th percentile ${percentile(delays, 0.99).toFixed(2)} ms`,
    );
  }
}

export async function single(bench) {
  await bench.hold(1000, aclRule);
  const fresh = (args) => (round) => bench.timed(args(round))();
  const contenders = {
    'node -e 0': bench.timed([process.execPath, '-e', '0']),
    'redis-cli hset': fresh((round) => [
      'redis-cli',
      '-s',
      bench.server.socket,
      '-n',
      '4',
      'hset',
      'PORT|Ethernet4',
      'mtu',
      String(round),
    ]),
    'one set': fresh((round) => bench.swssctl('set', 'PORT', 'Ethernet0', `mtu=${round}`)),
    'one-row dump': bench.timed(bench.swssctl('dump', 'PORT', 'Ethernet0')),
    'one del': bench.timed(bench.swssctl('del', 'PORT', 'Ethernet0')),
  };
  const results = await inTurn(bench.rounds * 8, Object.values(contenders));
  for (const [i, name] of Object.keys(contenders).entries()) {
    report(name, results[i], i > 1 ? `${times(results[i], results[0])} node -e 0; target at most 3.5x` : '');
  }
}

export async function saveOutput(bench, name, ...args) {
  writeFileSync(bench.path(name), Buffer.concat((await new Run(bench.swssctl(...args)).done).chunks));
  return bench.path(name);
}

export async function load(bench) {
  const commands = await bench.hold(ROWS, aclRule);
  const tuples = await saveOutput(bench, 'rows.jsonl', 'dump');
  const intoEmpty = (contender) => async () => {
    await bench.empty();
    return contender();
  };
  const pipe = () =>
    withServerCpu(bench.server, async () => {
      const started = performance.now();
      await pipeInto(bench.server, commands);
      return { seconds: (performance.now() - started) / 1000 };
    });
  const [theirs, ours] = await inTurn(
    bench.rounds,
    [pipe, bench.timed(bench.swssctl('load', tuples))].map(intoEmpty),
  );
  await checkDump(bench.swssctl('dump'), ROWS);
  report('load 200,000 rows: redis-cli --pipe', theirs);
  report('load 200,000 rows', ours, `${times(ours, theirs)} its time; target at most 4x`);
}

/** The longest that a write holds the server, from SLOWLOG. */
export async function atomic(bench) {
  const redis = bench.server.db();
  await redis.call('CONFIG', 'SET', 'slowlog-log-slower-than', 100, 'slowlog-max-len', 100_000);
  const longest = async (name, ...args) => {
    await redis.call('SLOWLOG', 'RESET');
    const run = await new Run(bench.swssctl(...args)).done;
    const micros = (await redis.call('SLOWLOG', 'GET', 100_000)).reduce(
      (most, entry) => Math.max(most, entry[2]),
      0,
    );
    report(name, run, `longest step ${(micros / 1000).toFixed(0)} ms`);
  };
  for (const width of [6, 14, 200]) {
    const rowOf = (value) => (n) => [
      `T|${n}`,
      ...Array.from({ length: width }, (_, i) => [`field_${i}`, `${value}${n}`]).flat(),
    ];
    await bench.hold(10_000, rowOf('a'));
    const path = await saveOutput(bench, 'rows.jsonl', 'dump');
    await longest(`load 10,000 rows of ${width} fields: unchanged`, 'load', path);
    await longest('  set --glob', 'set', 'T', '*', 'field_0=x', '--glob', '--yes');
    await bench.hold(10_000, rowOf('b'));
    await longest('  every field changed', 'load', path);
  }
}

export async function scale(bench) {
  const redis = bench.server.db();
  const small = {};
  for (const count of [100_000, 1_000_000]) {
    await bench.hold(count, aclRule);
    await redis.call('CONFIG', 'SET', 'slowlog-log-slower-than', 2000);
    await redis.call('CONFIG', 'SET', 'slowlog-max-len', 100_000);
    await redis.call('SLOWLOG', 'RESET');
    await redis.call('CONFIG', 'RESETSTAT');
    const [dumped, listed] = await inTurn(3, [
      bench.timed(bench.swssctl('dump')),
      bench.timed(bench.swssctl('watch', '--count', String(count))),
    ]);
    const slow = (await redis.call('SLOWLOG', 'GET', 100_000)).map((entry) => entry[2] / 1000);
    const meanScriptMs = (
      /cmdstat_eval:.*usec_per_call=([\d.]+)/.exec(await redis.call('INFO', 'commandstats'))[1] / 1000
    ).toFixed(1);
    await checkDump(bench.swssctl('dump'), count);
    const file = writeCommands(bench.path('burst.resp'), count, wholeRows(aclRule));
    const [burstResult] = await inTurn(3, [burstInto(bench, bench.swssctl('watch'), file, count)]);
    for (const [name, result] of Object.entries({
      dump: dumped,
      'watch listing': listed,
      burst: burstResult,
    })) {
      const perRow =
        small[name] &&
        `${(result.seconds / 10 / small[name].seconds).toFixed(2)}x the time per row; target at most 1.5x`;
      report(`${name}, ${count.toLocaleString('en-US')} rows`, result, perRow);
      small[name] ??= result;
    }
    console.log(
      `  read commands: ${meanScriptMs} ms for a script on average; ${slow.filter((ms) => ms > 10).length} over 10 ms; slowest ${Math.max(2, ...slow).toFixed(1)} ms`,
    );
  }
}

export async function idle(bench) {
  await bench.hold(10_000, aclRule);
  const run = await startWatcher(bench, bench.swssctl('watch'));
  await sleep(2000);
  const pids = [run.child.pid, bench.server.pid];
  const before = pids.map(cpuSeconds);
  await sleep(20_000);
  const [ours, servers] = pids.map((pid, i) => (((cpuSeconds(pid) - before[i]) / 20) * 100).toFixed(2));
  await run.stop();
  console.log(`${'idle watch, share of a core'.padEnd(46)}swssctl ${ours}%, Redis in all ${servers}%`);
}
