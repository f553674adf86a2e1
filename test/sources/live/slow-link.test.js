import { setTimeout as sleep } from 'node:timers/promises';
import test from 'ava';
import { failsWith, replay, run, start } from '../../support/cli.js';
import { linkTo } from '../../support/link.js';
import { fill, seed, serverFor, until } from '../../support/server.js';

const rowsOf = (count, value) =>
  Array.from(
    { length: count },
    (_, n) => `${JSON.stringify({ table: 'T', key: String(n), op: 'SET', fields: { value } })}\n`,
  ).join('');

test.serial('small jobs take few round trips', async (t) => {
  const server = await serverFor(t, { 'PORT|Ethernet0': { mtu: 1500 } }, { requirepass: 'secret' });
  for (const id of [0, 1, 2, 14]) await fill(server, 'PORT_TABLE:Ethernet', 300, { id });
  const link = await linkTo(t, server, { roundTripMs: 400 });
  for (const [job, most] of [
    ['dump PORT Ethernet0', 1],
    ['set PORT Ethernet0 mtu=9100', 3],
    ['set VLAN Vlan10 vlanid=10', 3],
    ['del VLAN Vlan10', 3],
    ['-d all dump', 4],
    ['-d all tables', 4],
  ]) {
    const { status } = await run(t, link, job.split(' '), { env: { REDISCLI_AUTH: 'secret' } });
    const trips = await link.takeRoundTrips();
    t.is(status, 0);
    t.true(trips > 0 && trips <= most, `${job}: ${trips}`);
  }
});

test.serial('a large dump takes few round trips, and is whole', async (t) => {
  const server = await serverFor(t);
  await fill(server, 'T|', 30_000);
  const link = await linkTo(t, server, { roundTripMs: 400 });
  const { tuples } = await run(t, link, ['dump']);
  t.is(tuples.length, 30_000);
  t.deepEqual(replay(tuples), await server.snapshot());
  t.true((await link.takeRoundTrips()) <= 15);
});

test('rows of very different sizes all arrive, database after database', async (t) => {
  const server = await serverFor(t);
  await fill(server, 'T|small', 3000);
  await fill(server, 'T|large', 100, { value: 'x'.repeat(50_000) });
  await seed(server, { 'T|first': { f: 1 } }, 6);
  const { tuples } = await run(t, await linkTo(t, server, { roundTripMs: 20 }), ['-d', 'config,state', 'dump']);
  t.is(tuples.pop().db, 'STATE_DB');
  t.is(tuples.length, 3100);
  t.deepEqual(replay(tuples), await server.snapshot());
});

test('a read that travels with a failed greeting gives nothing', async (t) => {
  const server = await serverFor(t, { 'T|k': { f: 'v' } });
  for (const id of [0, 1]) await seed(server, { 'T|k': { f: 'wrong' } }, id);
  await server.addUser('-select');
  failsWith(t, await run(t, server, ['--user', 'u', 'dump', 'T', 'k']), 3, /SELECT 4/);
  failsWith(t, await run(t, server, ['--user', 'stranger', 'dump', 'T', 'k']), 3, /refused the user name/);
  t.deepEqual((await run(t, server, ['--user', 'u', '-d', 'appl', 'dump', '-o', 'jsonl'])).tuples.length, 1);
});

test('a narrow link piles no replies up in Redis', async (t) => {
  const server = await serverFor(t);
  await fill(server, 'T|', 40_000, { value: 'x'.repeat(400) });
  const link = await linkTo(t, server, { roundTripMs: 50, bitsPerSecond: 2_000_000, window: 65_536 });
  const dump = start(t, link, ['dump']);
  let most = 0;
  await until(async () => {
    for (const client of await server.swssctlClients())
      most = Math.max(most, Number(/omem=(\d+)/.exec(client)[1]));
    return link.bytesDown > 3_500_000;
  });
  await dump.stop('SIGKILL');
  t.true(most < 2_500_000, String(most));
});

test('a database whose replies queue behind those of others is not silent', async (t) => {
  const server = await serverFor(t);
  for (const id of [4, 6]) await fill(server, 'T|', 1, { id, value: id === 4 ? 'x'.repeat(1_900_000) : 'v' });
  await fill(server, 'OTHER|', 30_000, { id: 6 });
  const link = await linkTo(t, server, { bitsPerSecond: 2_000_000 });
  const { ops, stderr } = await run(t, link, ['-d', 'config,state', 'dump', 'T']);
  t.deepEqual([ops, stderr], [['SET T|0', 'SET T|0'], '']);
});

test('an upload that progresses is not silence', async (t) => {
  const input = rowsOf(9000, 'x'.repeat(100));
  const loads = [[], ['-wait']].map(async (rules) => {
    const server = await serverFor(t);
    await server.addUser(...rules);
    const link = await linkTo(t, server, { bitsPerSecond: 1_000_000 });
    t.is((await run(t, link, ['--user', 'u', 'load', '-'], { input })).status, 0);
    t.is(await server.db().dbsize(), 9000);
  });
  await Promise.all(loads);
});

test('a server that freezes during an upload meets its deadline', async (t) => {
  const server = await serverFor(t);
  const link = await linkTo(t, server, { bitsPerSecond: 1_000_000 });
  const load = run(t, link, ['load', '-'], { input: rowsOf(9000, 'x'.repeat(200)) });
  await until(() => link.bytesUp > 1_000_000);
  server.freeze();
  const result = await Promise.race([load, sleep(20_000, undefined, { ref: false })]);
  failsWith(t, result, 3, /did not answer for 5 s.*unknown/);
});
