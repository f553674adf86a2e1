// Everything else, on other shapes of data, to find slow corners.
import { fileURLToPath } from 'node:url';
import { until } from '../test/support/server.js';
import { Sshd, which } from '../test/support/sshd.js';
import { aclRule, asicRoute, binary, counters, nonAscii, pipeInto, writeCommands } from './data.js';
import { BIN, inTurn, report, Run, times } from './measure.js';
import { saveOutput } from './targets.js';

const ROUNDS = 3;

export async function formats(bench) {
  const names = ['jsonl', 'tsv', 'pretty', 'table', 'config', 'redis-dump'];
  for (const [label, count, rowOf] of [
    ['100 ACL rules', 100, aclRule],
    ['200,000 ACL rules', 200_000, aclRule],
    ['5,000 rows of 120 counters', 5000, counters],
    ['100,000 ASIC routes', 100_000, asicRoute],
    ['100,000 non-ASCII rows', 100_000, nonAscii],
    ['50,000 binary values', 50_000, binary],
  ]) {
    await bench.hold(count, rowOf);
    const [jsonl, ...others] = await inTurn(
      ROUNDS,
      names.map((name) => bench.timed(bench.swssctl('dump', '-o', name), { COLUMNS: '120' })),
    );
    const [theirs] = await inTurn(ROUNDS, [bench.timed(bench.baseline('dump', rowOf(0)[0].split('|')[0]))]);
    report(`${label}: baseline`, theirs);
    report(
      `${label}: jsonl`,
      jsonl,
      others.map((result, i) => `${names[i + 1]} ${times(result, jsonl)}`).join(', '),
    );
  }
}

async function reportEach(contenders) {
  for (const [name, contender] of Object.entries(contenders))
    report(name, (await inTurn(ROUNDS, [contender]))[0]);
}

export async function commands(bench) {
  for (const count of [100, 200_000]) {
    const file = await bench.hold(count, aclRule);
    const [tuples, config, dump] = [
      await saveOutput(bench, 'rows.jsonl', 'dump'),
      await saveOutput(bench, 'config_db.json', 'dump', '-o', 'config'),
      await saveOutput(bench, 'dump.json', 'dump', '-o', 'redis-dump'),
    ];
    const timed = (...args) => bench.timed(bench.swssctl(...args));
    const after = (prepare, contender) => () => prepare().then(contender);
    console.log(`${count.toLocaleString('en-US')} rows`);
    await reportEach({
      '  tables': timed('tables'),
      '  diff, tuples with the database': timed('diff', tuples),
      '  diff, config with redis-dump': timed('diff', config, dump),
      '  wait for a count': timed('wait', 'ACL_RULE', '--for', `count=${count}`),
      '  load, nothing changed': timed('load', tuples),
      '  load a config_db.json': after(() => bench.empty(), timed('load', config)),
      '  load --follow': after(() => bench.empty(), timed('load', '--follow', tuples)),
      '  del --all': after(() => pipeInto(bench.server, file), timed('del', 'ACL_RULE', '--all', '--yes')),
    });
  }
}

export async function needle(bench) {
  await bench.hold(1_000_000, aclRule);
  for (let n = 0; n < 32; n++) await bench.server.db().hset(`PORT|Ethernet${n}`, 'mtu', 9100);
  await reportEach({
    '32 rows among 1,000,000: baseline': bench.timed(bench.baseline('dump', 'PORT')),
    '32 rows among 1,000,000': bench.timed(bench.swssctl('dump', 'PORT')),
    'one named row among 1,000,000': bench.timed(bench.swssctl('dump', 'PORT', 'Ethernet0')),
  });
}

export async function pubsub(bench) {
  const count = 200_000;
  const file = writeCommands(bench.path('publish.resp'), count, (n) => [
    ['PUBLISH', 'news.it', `message ${n}`],
  ]);
  const receive = (command) => async () => {
    const run = new Run(command);
    await until(async () => (await bench.server.db().call('PUBSUB', 'NUMSUB', 'news.it'))[1] > 0);
    const started = performance.now();
    await pipeInto(bench.server, file);
    await until(() => run.endsNear(`message ${count - 1}`));
    await run.stop();
    const received = Array.from(run.lines()).filter(([line]) => line.includes('message ')).length;
    if (received !== count) throw new Error(`received ${received} of ${count} messages`);
    return { seconds: (run.times.at(-1) - started) / 1000, peakMb: run.peakMb };
  };
  await reportEach({
    '200,000 messages: redis-cli subscribe': receive([
      'redis-cli',
      '-s',
      bench.server.socket,
      'subscribe',
      'news.it',
    ]),
    '200,000 messages: pubsub subscribe': receive(bench.swssctl('pubsub', 'subscribe', 'news.it')),
  });
}

export async function ssh(bench) {
  if (!which('sshd')) return console.log('ssh: skipped, because there is no sshd');
  await bench.hold(200_000, aclRule);
  const sshd = await Sshd.start();
  const through = (...args) =>
    bench.timed([process.execPath, BIN, '--ssh', 'leaf1', '-s', bench.server.socket, ...args], sshd.env);
  try {
    await reportEach({
      'ssh leaf1 true': bench.timed(['ssh', 'leaf1', 'true'], sshd.env),
      '--ssh, one row': through('dump', 'ACL_RULE', 'DATAACL|RULE_1'),
      '--ssh, 200,000 rows': through('dump'),
    });
  } finally {
    await sshd.stop();
  }
}

export async function library(bench) {
  await bench.empty();
  const script = fileURLToPath(new URL('library.js', import.meta.url));
  const run = await new Run([process.execPath, script, bench.server.socket]).done;
  process.stdout.write(Buffer.concat(run.chunks));
}
