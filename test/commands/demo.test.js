import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { failsWith, folderFor, onTerminal, run, shell, shellEnvironment, start } from '../support/cli.js';
import { serverFor, until } from '../support/server.js';

const runsPrivately = test.macro(async (t, args, expected) => {
  const bystander = await serverFor(t);
  const connections = async () =>
    /total_connections_received:(\d+)/.exec(await bystander.db(0).call('INFO', 'stats'))[1];
  const before = await connections();
  const TMPDIR = folderFor(t);
  const demo = await run(t, bystander, [...args, '-s', bystander.socket], { env: { TMPDIR } });
  t.like(demo, { status: 0, stderr: '' });
  t.regex(demo.stdout, expected);
  t.is(await connections(), before);
  t.deepEqual(readdirSync(TMPDIR), []);
});

test(
  'the tour shows a dump and a live watch, and cleans up',
  runsPrivately,
  ['demo'],
  /│ Ethernet12 │[^]*mtu 9100 -> 1500[^]*DEL {2}VLAN {2}Vlan20[^]*1742[^]*│ 203.0.113.0\/24 │/,
);

test(
  'the pub/sub tour shows the three mechanisms, and cleans up',
  runsPrivately,
  ['pubsub', 'demo'],
  /news.it: 2 subscribers[^]*A receives +again\n +B receives +nothing[^]*VLAN\|Vlan10 hset\n.*\(Vlan10, SET[^]*E receives +G\n +keys waiting +1\n +staged row +_ROUTE_TABLE:.*\n +real row +none\n.*SPOP.*\n +keys waiting +0\n +staged row +none\n +real row +ROUTE_TABLE:203.*192.0.2.1[^]*F receives +nothing\n.*\(Vlan20, SET/,
);

test("the tour's last line starts a shell whose swssctl has a fresh switch, which ends with it", async (t) => {
  const TMPDIR = folderFor(t);
  const line = (await run(t, undefined, ['demo'])).lines.at(-1);
  const terminal = onTerminal(t, undefined, `exec ${line}`, { env: { TMPDIR } });
  await terminal.sees('Try:');
  terminal.type('echo "mtu is $(SWSSCTL_URL=unix:///nonexistent swssctl dump PORT Ethernet0 --value mtu)"\n');
  await terminal.sees('mtu is 9100');
  terminal.type('exit\n');
  t.is((await terminal.done).status, 0);
  t.deepEqual(readdirSync(TMPDIR), []);
});

for (const signal of ['SIGINT', 'SIGKILL']) {
  test(`--serve prints a line that works, and nothing outlives ${signal}`, async (t) => {
    const TMPDIR = folderFor(t);
    const demo = start(t, undefined, ['demo', '--serve'], { env: { TMPDIR } });
    await demo.sees('Ctrl-C');
    await demo.sees('mtu=1500');
    const line = demo.lines.find((text) => text.endsWith(' watch'));
    t.is((await shell(t, undefined, `${line} --count 3`).done).tuples.length, 3);
    await demo.stop(signal);
    await until(() => readdirSync(TMPDIR).length === 0);
  });
}

test('without redis-server it says how to get one', async (t) => {
  failsWith(
    t,
    await run(t, undefined, ['demo'], { env: { PATH: folderFor(t) } }),
    3,
    /apt-get install redis-server/,
  );
});

test("the demo's shell reaches no other server, whatever the start-up files say", async (t) => {
  const [real, HOME] = [await serverFor(t), folderFor(t)];
  const redirect = `export SWSSCTL_URL=unix://${real.socket} PATH=${shellEnvironment(t).PATH}`;
  writeFileSync(join(HOME, '.bashrc'), `${redirect}\nPS1='mine> '\n`);
  const terminal = onTerminal(t, real, 'exec swssctl demo --shell', { env: { HOME, SHELL: '/bin/bash' } });
  await terminal.sees('(demo) $ ');
  terminal.type(`. ~/.bashrc; swssctl set VLAN Vlan77; swssctl -s ${real.socket} set VLAN Vlan78; exit\n`);
  t.regex((await terminal.done).screen, /SET +VLAN +Vlan77[^]*reaches no other server/);
  t.is(await real.db().dbsize(), 0);
});
