// The same work from far away: through a proxy that delays or narrows the link.
import { Link } from '../test/support/link.js';
import { fill } from '../test/support/server.js';
import { Sshd, which } from '../test/support/sshd.js';
import { aclRule } from './data.js';
import { BIN, inTurn, report, Run, times } from './measure.js';
import { checkDump, saveOutput } from './targets.js';

const ROUND_TRIP_MS = 50;
const ROUNDS = 3;

const swssctl = (...args) => [process.execPath, BIN, ...args];

async function withLink(target, settings, work) {
  const link = await Link.start(target, { roundTripMs: ROUND_TRIP_MS, ...settings });
  try {
    await work(link);
  } finally {
    link.stop();
  }
}

/** A real sshd behind a link. Every host name leads to it. */
async function withSsh(settings, work) {
  if (!which('sshd')) return console.log('ssh: skipped, because there is no sshd');
  const sshd = await Sshd.start({ hosts: ['leaf*'], settings: { MaxStartups: 100 } });
  try {
    await withLink(sshd, { tcp: true, ...settings }, (link) => {
      sshd.routeThrough(link);
      return work(sshd, link);
    });
  } finally {
    await sshd.stop();
  }
}

/** Times a command on the server's own socket and through the link. */
async function compare(bench, link, name, args, { before, spareTrips = 0 } = {}) {
  const contender =
    ({ socket }) =>
    async () => {
      await before?.();
      return bench.timed(swssctl('-s', socket, ...args))();
    };
  const [near, far] = await inTurn(ROUNDS, [bench.server, link].map(contender));
  const limit = 2 * near.seconds + (spareTrips * ROUND_TRIP_MS) / 1000;
  report(`${name}: local`, near);
  report(
    `${name}: at ${ROUND_TRIP_MS} ms`,
    far,
    `${times(far, near)} the local time; target at most ${limit.toFixed(2)} s`,
  );
}

export async function linkReads(bench) {
  await bench.hold(200_000, aclRule);
  await withLink(bench.server, {}, async (link) => {
    await compare(bench, link, 'dump 200,000 rows', ['dump', 'ACL_RULE']);
    await compare(bench, link, 'watch listing, 200,000 rows', ['watch', 'ACL_RULE', '--count', '200000']);
    await checkDump(swssctl('-s', link.socket, 'dump'), 200_000);
  });
}

export async function linkLoads(bench) {
  for (const [count, ...load] of [
    [100_000, 'load'],
    [20_000, 'load', '--follow'],
  ]) {
    await bench.hold(count, aclRule);
    const args = [...load, await saveOutput(bench, 'rows.jsonl', 'dump')];
    const name = `${load.join(' ')} ${count.toLocaleString('en-US')} rows`;
    await withLink(bench.server, {}, (link) =>
      compare(bench, link, name, args, { before: () => bench.empty(), spareTrips: 5 }),
    );
    await checkDump(bench.swssctl('dump'), count);
  }
}

/** Each command with its target, if it has one. */
const SMALL_JOBS = [
  ['dump PORT Ethernet0', 3],
  ['set PORT Ethernet0 n=9100', 3],
  ['set PORT Ethernet999 n=1', 3],
  ['set VLAN Vlan10 n=10', 3],
  ['del VLAN Vlan10', 3],
  ['wait PORT Ethernet4 --for n=4', 6],
  ['watch PORT --count 100', 6],
  ['-d all dump', 8],
  ['-d all tables', 8],
  ['dump PROT'],
];

async function holdSmallSwitch(bench) {
  await bench.empty();
  await fill(bench.server, 'PORT|Ethernet', 100);
  for (const id of [0, 1, 2, 5, 14]) await fill(bench.server, 'PORT_TABLE:Ethernet', 100, { id });
}

export async function roundTrips(bench) {
  const count = async (link, command, env) => {
    await new Run(command, env).done;
    return link.takeRoundTrips();
  };
  // A long delay, so that no work between two commands is taken for a wait.
  const settings = { roundTripMs: 4 * ROUND_TRIP_MS };
  await holdSmallSwitch(bench);
  await withLink(bench.server, settings, async (link) => {
    for (const [job, target] of SMALL_JOBS) {
      const trips = await count(link, swssctl('-s', link.socket, ...job.split(' ')));
      console.log(`${job.padEnd(46)}${trips} round trips${target ? `; target at most ${target}` : ''}`);
    }
  });
  await holdSmallSwitch(bench);
  await withSsh({}, async (sshd, link) => {
    console.log(
      `${'ssh leaf1 true'.padEnd(46)}${await count(link, ['ssh', 'leaf1', 'true'], sshd.env)} round trips`,
    );
    for (const [job] of SMALL_JOBS) {
      const command = swssctl('--ssh', 'leaf1', '-s', bench.server.socket, ...job.split(' '));
      console.log(`${`--ssh ${job}`.padEnd(46)}${await count(link, command, sshd.env)} round trips`);
    }
  });
}

export async function switches(bench) {
  await holdSmallSwitch(bench);
  await withSsh({}, async (sshd) => {
    // Twenty ends of a key exchange share this machine, and the usual one would be all that is measured.
    sshd.configureClient(['KexAlgorithms curve25519-sha256']);
    const dumpOf = (count) => {
      const hosts = Array.from({ length: count }, (_, n) => ['--ssh', `leaf${n}`]).flat();
      return bench.timed(swssctl(...hosts, '-s', bench.server.socket, 'dump', 'PORT'), sshd.env);
    };
    const loginsOf = (count) => bench.timed(['sh', '-c', `${'ssh leaf1 true & '.repeat(count)}wait`], sshd.env);
    const [one, ten, login, logins] = await inTurn(ROUNDS, [dumpOf(1), dumpOf(10), loginsOf(1), loginsOf(10)]);
    report(`one ssh leaf1 true at ${ROUND_TRIP_MS} ms`, login);
    report('ten of them at once', logins, `${times(logins, login)} one: all ends share this machine`);
    report(`one switch at ${ROUND_TRIP_MS} ms`, one);
    report(`ten switches at ${ROUND_TRIP_MS} ms`, ten, `${times(ten, one)} one switch; target at most 1.5x`);
  });
}

export async function compression(bench) {
  for (const { count, name, settings } of [
    { count: 10_000, name: '2 Mbit/s', settings: { bitsPerSecond: 2_000_000 } },
    { count: 200_000, name: 'no limit', settings: {} },
  ]) {
    await bench.hold(count, aclRule);
    await withSsh(settings, async (sshd) => {
      const command = swssctl('--ssh', 'leaf1', '-s', bench.server.socket, 'dump');
      const [plain, compressed] = await inTurn(
        1,
        [sshd.envWith('Compression=no'), sshd.env].map((env) => bench.timed(command, env)),
      );
      report(`--ssh, ${count.toLocaleString('en-US')} rows, ${name}: plain`, plain);
      report(
        `--ssh, ${count.toLocaleString('en-US')} rows, ${name}`,
        compressed,
        `${times(plain, compressed)} as fast`,
      );
    });
  }
}
