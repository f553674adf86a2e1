import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { failsWith, folderFor, onTerminal, run, shell, watching } from '../support/cli.js';
import { fill, seed, serverFor, until } from '../support/server.js';

const ROWS = { 'PORT|Ethernet0': { mtu: '9100', fec: 'rs' } };

async function changes(watch) {
  await watch.stop();
  return watch.ops.slice(watch.ops.indexOf('SYNCED') + 1);
}

test('the rows come first, then each change at once', async (t) => {
  const server = await serverFor(t, ROWS);
  await server.db().mset('CONFIG_DB_UPDATED', 1, 'X|y', 1);
  const watch = await watching(t, server);
  await server.db().hset('PORT|Ethernet0', 'mtu', 1500);
  await watch.sees('1500');
  await server.db().del('X|y', 'PORT|Ethernet0');
  await watch.sees('DEL');
  const [initial, marker, changed, deleted, ...rest] = (await watch.stop()).tuples;
  t.deepEqual(Object.keys(changed), ['time', 'db', 'table', 'key', 'op', 'fields', 'prev', 'cause']);
  t.regex(initial.time, /^\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z$/);
  t.like(initial, { op: 'SET', fields: ROWS['PORT|Ethernet0'], prev: undefined, cause: 'initial' });
  t.deepEqual(Object.keys(marker), ['time', 'op']);
  t.true(marker.time >= initial.time && marker.time <= changed.time);
  t.like(changed, { fields: { mtu: '1500', fec: 'rs' }, prev: { mtu: '9100' }, cause: 'event' });
  t.deepEqual([deleted.op, deleted.fields, deleted.prev, rest], ['DEL', {}, changed.fields, []]);
  t.like(watch, { status: 130, stderr: '' });
});

test('a terminal gets aligned, coloured lines in natural order', async (t) => {
  const server = await serverFor(t, { 'PORT|Ethernet12': { mtu: 9100 }, 'PORT|Ethernet4': { mtu: 9100 } });
  const terminal = onTerminal(t, server, 'exec swssctl watch');
  await terminal.sees('watching');
  await server.db().hset('PORT|Ethernet4', 'mtu', 1500);
  await terminal.sees('->');
  t.deepEqual(terminal.screen.replaceAll(/^[\d:.]{12} {2}|\d{4}-\d\d-\d\d/gm, '').split('\n'), [
    '--  --',
    'SET  PORT  Ethernet4   mtu=9100',
    'SET  PORT  Ethernet12  mtu=9100',
    'swssctl: 2 rows; watching for changes (Ctrl-C stops)',
    'SET  PORT  Ethernet4   mtu 9100 -> 1500',
    '',
  ]);
  t.true(terminal.stdout.includes('\x1b[33mSET'));
  terminal.type('\x03');
  t.is((await terminal.done).status, 130);
});

test('watch | head -1 prints at once and ends quietly', async (t) => {
  const server = await serverFor(t, ROWS);
  const pipeline = shell(t, server, 'set -o pipefail; swssctl watch | head -1');
  await pipeline.sees('Ethernet0');
  let n = 0;
  await until(
    async () => (await server.db().hset('PORT|Ethernet0', 'mtu', n++), pipeline.status !== undefined),
  );
  t.like(pipeline, { status: 0, stderr: '', ops: ['SET PORT|Ethernet0'] });
});

test('a recreated row is DEL then SET, and one that came and went is a DEL', async (t) => {
  const server = await serverFor(t, ROWS);
  const watch = await watching(t, server);
  await server
    .db()
    .multi()
    .del('PORT|Ethernet0')
    .hset('PORT|Ethernet0', ROWS['PORT|Ethernet0'])
    .hset('T|brief', 'f', 1)
    .del('T|brief')
    .set('T|text', 1)
    .del('T|text')
    .exec();
  t.deepEqual(await changes(watch), ['DEL PORT|Ethernet0', 'SET PORT|Ethernet0', 'DEL T|brief']);
});

test('a key that is not UTF-8 is followed like any other', async (t) => {
  const server = await serverFor(t);
  const watch = await watching(t, server);
  await server.db().hset(Buffer.from('T|\xff', 'latin1'), Buffer.from([0xfe]), Buffer.from([0, 1, 0x80]));
  t.like((await watch.stop()).tuples[1], {
    op: 'SET',
    key: { base64: '/w==' },
    fields: { 'base64:/g==': { base64: 'AAGA' } },
  });
});

test('writes that change nothing are shown only with --unchanged', async (t) => {
  const server = await serverFor(t, ROWS);
  const [plain, verbose] = [await watching(t, server), await watching(t, server, ['--unchanged'])];
  await server.db().hset('PORT|Ethernet0', 'mtu', 9100, 'NULL', 'NULL');
  t.deepEqual(await changes(plain), []);
  t.deepEqual(await changes(verbose), ['SET PORT|Ethernet0']);
});

test('--field shows only changes to those fields, and still ends each row it showed', async (t) => {
  const server = await serverFor(t, { ...ROWS, 'VLAN|1': { f: 1 } });
  const watch = await watching(t, server, ['--field', 'mtu']);
  await server.db().hset('PORT|Ethernet0', 'fec', 'none');
  await server.db().hdel('PORT|Ethernet0', 'mtu');
  await watch.sees('"fields":{}');
  await server.db().del('VLAN|1', 'PORT|Ethernet0');
  t.deepEqual((await watch.stop()).ops, [
    'SET PORT|Ethernet0',
    'SYNCED',
    'SET PORT|Ethernet0',
    'DEL PORT|Ethernet0',
  ]);
});

test('--count and --timeout end the watch with the right status', async (t) => {
  const server = await serverFor(t);
  await fill(server, 'T|', 3);
  t.like(await run(t, server, ['watch', '--count', '2']), { status: 0, lines: { length: 2 } });
  t.like(await run(t, server, ['watch', '--count', '4', '--timeout', '0']), {
    status: 124,
    lines: { length: 3 },
  });
  t.like(await run(t, server, ['watch', '--no-initial', '--timeout', '1.5s']), { status: 0, stdout: '' });
  failsWith(t, await run(t, server, ['watch', '--count', '0']), 2, /--count/);
});

test('with notifications off it exits 3, and only --enable-notifications adds flags', async (t) => {
  const server = await serverFor(t, ROWS, { 'notify-keyspace-events': 'Eh' });
  const flags = async () =>
    Array.from((await server.db().call('CONFIG', 'GET', 'notify-keyspace-events'))[1])
      .sort()
      .join('');
  failsWith(t, await run(t, server, ['watch']), 3, /--enable-notifications/);
  t.is(await flags(), 'Eh');
  t.is((await run(t, server, ['watch', '--enable-notifications', '--count', '1'])).status, 0);
  t.is(await flags(), '$EKeghlsxz');
});

test('several databases make one timeline over two connections', async (t) => {
  const server = await serverFor(t);
  const watch = await watching(t, server, ['-d', 'config,appl,state', '*', 'Ethernet0', '-o', 'pretty']);
  await until(async () => (await server.swssctlClients()).length === 2);
  const writes = server.client().multi();
  for (const [id, key] of [
    [4, 'PORT|Ethernet0'],
    [0, 'PORT_TABLE:Ethernet0'],
    [6, 'PORT_TABLE|Ethernet0'],
    [4, 'PORT|Ethernet4'],
    [4, 'QOS|Ethernet0'],
  ]) {
    writes.select(id).hset(key, 'f', 1);
  }
  await writes.exec();
  const lines = (await watch.stop()).lines
    .slice(2)
    .map((line) => line.replace(/^\S+ +\+0\.\d{3}s +/, '').replaceAll(/ +/g, ' '));
  t.deepEqual(lines, [
    'CONFIG_DB SET PORT Ethernet0 f=1',
    'APPL_DB SET PORT_TABLE Ethernet0 f=1',
    'STATE_DB SET PORT_TABLE Ethernet0 f=1',
    'CONFIG_DB SET QOS Ethernet0 f=1',
  ]);
});

test("--during prints only the command's changes, late ones too, and gives its status", async (t) => {
  const server = await serverFor(t, { ...ROWS, 'VLAN|old': { f: 1 } });
  const watch = await shell(
    t,
    server,
    "swssctl watch --during 'swssctl del VLAN old >/dev/null; echo noise; (swssctl set VLAN late >/dev/null &); exit 7'",
  ).done;
  t.like(watch, { status: 7, ops: ['DEL VLAN|old', 'SET VLAN|late'] });
  t.regex(watch.stderr, /^noise\nswssctl: stopped after \d s without a change, so later effects are not shown/);
});

test('--during does not run its command without a subscription, and --timeout ends it', async (t) => {
  failsWith(t, await run(t, undefined, ['watch', '--during', 'echo ran']), 3, /no such socket/);
  t.is(
    (await run(t, await serverFor(t), ['watch', '--during', 'exec sleep 60', '--timeout', '1s'])).status,
    124,
  );
});

test('--debounce turns a config reload into its net change', async (t) => {
  const rows = { ...ROWS, 'VLAN|1': { f: 1 }, 'VLAN|2': { f: 2 } };
  const server = await serverFor(t, rows);
  const watch = await watching(t, server, ['--debounce', '2s']);
  await server.db().flushdb();
  await watch.sees('GAP');
  await seed(server, { ...rows, 'VLAN|2': { f: 3 }, 'VLAN|brief': { f: 1 } });
  await server.db().del('VLAN|brief');
  await watch.sees('prev');
  const net = (await watch.stop()).tuples.filter(({ cause }) => cause && cause !== 'initial');
  t.deepEqual(
    net.map(({ key, fields, prev }) => [key, fields, prev]),
    [['2', { f: '3' }, { f: '2' }]],
  );
});

test('SIGTERM writes what is pending and leaves no client', async (t) => {
  const server = await serverFor(t);
  const watch = await watching(t, server, ['--debounce', '1h']);
  await fill(server, 'T|', 3000);
  await watch.stop('SIGTERM');
  t.is(watch.status, 143);
  t.is(watch.lines.length, 3001);
  await until(async () => (await server.swssctlClients()).length === 0);
});

test('a closed pipe does not hide the status of --during, or cut its command short', async (t) => {
  const server = await serverFor(t);
  const command = 'swssctl set T a; sleep 0.3; swssctl set T b; sleep 0.3; swssctl set T c; exit 7';
  const { stdout } = await shell(
    t,
    server,
    `swssctl watch --during '${command}' 2>&1 | head -c 1 >/dev/null; echo \${PIPESTATUS[0]}`,
  ).done;
  t.is(stdout, '7\n');
  t.is(await server.db().dbsize(), 3);
});

const isAlive = (pid) =>
  existsSync(`/proc/${pid}`) && !readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') Z ');

for (const [where, launch] of Object.entries({ 'in a script': shell, 'on a terminal': onTerminal })) {
  test(`--timeout ends everything that --during started, ${where}`, async (t) => {
    const cwd = folderFor(t);
    const command = '(sleep 60 & echo $! >pids); (trap "" TERM; exec sleep 60) & echo $! >>pids; wait';
    const watch = launch(t, await serverFor(t), `exec swssctl watch --timeout 3s --during '${command}'`, {
      cwd,
    });
    t.is((await watch.done).status, 124);
    const pids = readFileSync(join(cwd, 'pids'), 'utf8').trim().split('\n');
    t.is(pids.length, 2);
    await until(() => !pids.some(isAlive), undefined, 5000);
  });
}

test('on a terminal, the command of --during can still ask there', async (t) => {
  const terminal = onTerminal(
    t,
    await serverFor(t),
    `exec swssctl watch --timeout 1m --during 'echo Pass""word; read -r n </dev/tty; exit $n'`,
  );
  await terminal.sees('Password');
  terminal.type('9\n');
  t.is((await terminal.done).status, 9);
});

test.serial('--during with both streams in a stalled pipe still reads its subscription', async (t) => {
  const [server, cwd] = [await serverFor(t), folderFor(t)];
  const script = `mkfifo pager; exec 3<>pager; exec swssctl watch --markers --during 'touch started; exec sleep 60' >pager 2>&1`;
  const watch = shell(t, server, script, { cwd });
  await until(() => existsSync(join(cwd, 'started')));
  await fill(server, 'T|', 100_000, { keys: 2000, value: 'x'.repeat(100) });
  await until(
    async () => (await server.swssctlClients()).every((line) => line.includes('omem=0 ')),
    undefined,
    10_000,
  );
  await until(() => !watch.child.kill());
  t.true([143, 'SIGTERM'].includes(watch.child.exitCode ?? watch.child.signalCode));
});

test('under nohup a hang-up changes nothing, and on a terminal it ends the watch', async (t) => {
  const server = await serverFor(t, ROWS);
  const kept = shell(t, server, 'exec nohup swssctl watch');
  await kept.sees('Ethernet0');
  kept.child.kill('SIGHUP');
  await server.db().hset('T|later', 'f', 1);
  await kept.sees('later');
  t.is((await kept.stop('SIGTERM')).status, 143);
  const terminal = onTerminal(t, server, `exec swssctl watch --during 'kill -HUP $PPID; exec sleep 60'`);
  t.is((await terminal.done).status, 129);
});

test('--where shows a change if the row met it before or after, and never turns a SET into a DEL', async (t) => {
  const server = await serverFor(t, { 'P|a': { st: 'up' }, 'P|b': { st: 'down' }, 'P|c': { st: 'down' } });
  const watch = await watching(t, server, ['--where', 'st=up']);
  await server.db().multi().hset('P|a', 'st', 'down').hset('P|b', 'st', 'up').hset('P|c', 'other', 1).exec();
  await watch.sees('"key":"b"');
  await server.db().del('P|c', 'P|b');
  t.deepEqual((await watch.stop()).ops, ['SET P|a', 'SYNCED', 'SET P|a', 'SET P|b', 'DEL P|b']);
});

test('with --no-initial a terminal is still told how many rows there are', async (t) => {
  const terminal = onTerminal(t, await serverFor(t, ROWS), 'exec swssctl watch --no-initial --debounce 1s');
  await terminal.sees('watching');
  t.is(terminal.screen, 'swssctl: 1 row; watching for changes (Ctrl-C stops)\n');
});

test('under nohup, the command of --during outlives a hang-up too', async (t) => {
  const line = `exec nohup swssctl watch --during 'kill -HUP $$; exit 7' </dev/null`;
  t.is((await shell(t, await serverFor(t), line).done).status, 7);
});

test('on a terminal, --timeout ends a command that has cleared its environment', async (t) => {
  const during = `sh -c "echo started \\$\\$; exec env -i /bin/sleep 60"; :`;
  const line = `swssctl watch --timeout 2s --during '${during}' 2>started; ps -o stat= -p $(cut -c9- started) | grep -c S`;
  const terminal = onTerminal(t, await serverFor(t), line, { cwd: folderFor(t) });
  t.is((await terminal.done).screen, '0\n');
});

test('a terminal is told that its count of rows comes before the filters', async (t) => {
  const terminal = onTerminal(t, await serverFor(t, ROWS), 'exec swssctl watch --where f=none');
  await terminal.sees('watching');
  t.regex(terminal.screen, /1 row before filtering; watching/);
});
