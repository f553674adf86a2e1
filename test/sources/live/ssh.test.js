import { copyFileSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { failsWith, fileWith, onTerminal, run, start, watching } from '../../support/cli.js';
import { freePort, serverFor, until } from '../../support/server.js';
import { Sshd } from '../../support/sshd.js';
import { at, databaseConfig, multiAsicSwitch } from '../../support/switch.js';

const ROWS = { 'T|a': { f: '1' } };

async function remoteSwitch(t, sshdOptions) {
  const server = await serverFor(t, ROWS);
  const sshd = await Sshd.start(sshdOptions);
  t.teardown(() => sshd.stop());
  const address = ['--db-config', fileWith(t, databaseConfig(at(server)))];
  const options = { env: sshd.env };
  const swssctl = (host, ...args) => run(t, undefined, ['--ssh', host, ...address, ...args], options);
  const leavesNothing = () =>
    until(() => sshd.sessions.length === 0 && readdirSync(sshd.env.TMPDIR).length === 0);
  return { server, sshd, address, options, swssctl, leavesNothing };
}

test('commands work over one login each, and leave no tunnel', async (t) => {
  const { sshd, swssctl, leavesNothing } = await remoteSwitch(t);
  t.like((await swssctl('leaf1', 'set', 'T', 'b', 'f=2')).tuples[0], { host: 'leaf1', key: 'b' });
  t.deepEqual((await swssctl('leaf1', '-d', 'all', 'dump', '--sort')).ops, ['SET T|a', 'SET T|b']);
  t.is((await swssctl('leaf1', 'wait', 'T', '--for', 'count=2')).status, 0);
  t.is((await swssctl('leaf1', 'pubsub', 'publish', 'c', 'm')).stdout, '0\n');
  t.is(sshd.log.match(/Accepted publickey/g).length, 4);
  t.deepEqual((await swssctl('behind-jump', 'del', 'T', 'b')).ops, ['DEL T|b']);
  await leavesNothing();
});

test("the switch's namespaces are found through its own files", async (t) => {
  const { options } = await remoteSwitch(t);
  const { args } = await multiAsicSwitch(t);
  const { tuples } = await run(t, undefined, ['--ssh', 'leaf1', ...args, '-n', 'asic0,dpu0', 'dump'], options);
  t.deepEqual(
    tuples.map(({ host, namespace, fields }) => [host, namespace, fields.hostname]),
    [
      ['leaf1', 'asic0', 'asic0'],
      ['leaf1', 'dpu0', 'dpu0'],
    ],
  );
});

test('TCP is used where a socket is not permitted', async (t) => {
  const { options } = await remoteSwitch(t, { settings: { AllowStreamLocalForwarding: 'no' } });
  const port = await freePort();
  const server = await serverFor(t, { 'T|tcp': { f: 1 } }, { port });
  const config = fileWith(t, databaseConfig({ ...at(server), hostname: '127.0.0.1', port }));
  t.like(await run(t, undefined, ['--ssh', 'leaf1', '--db-config', config, 'dump'], options), {
    ops: ['SET T|tcp'],
    stderr: '',
  });
});

test('failures name their cause', async (t) => {
  const { server, swssctl, leavesNothing } = await remoteSwitch(t);
  failsWith(t, await swssctl('wrong-key', 'watch'), 3, /authentication failed/);
  failsWith(t, await swssctl('unknown-host', 'dump'), 3, /host key/);
  failsWith(t, await swssctl('closed-port', 'dump'), 3, /cannot reach closed-port over ssh: .*refused/);
  failsWith(t, await swssctl('leaf1', 'dump', '-s', `${server.socket}.absent`), 3, /no Redis/);
  failsWith(t, await swssctl('leaf1', 'dump', '-u', `redis://127.0.0.1:${await freePort()}`), 3, /no Redis/);
  await leavesNothing();
  const closed = await remoteSwitch(t, { settings: { DisableForwarding: 'yes' } });
  failsWith(t, await closed.swssctl('leaf1', 'dump'), 3, /forwarding is disabled/);
});

test('a host or a path is never an option or shell code', async (t) => {
  const { server, address, options, swssctl } = await remoteSwitch(t);
  const marker = join(server.folder, 'ran');
  for (const host of [`-oProxyCommand=touch ${marker}`, `leaf1;touch ${marker}`, '$(id)@leaf1'])
    failsWith(t, await swssctl(host, 'dump'), 2, /USER@/);
  const awkward = join(server.folder, `-a 'b' "$(touch ran)" \\n*.json`);
  copyFileSync(address[1], awkward);
  t.deepEqual((await run(t, undefined, ['--ssh', 'leaf1', '--db-config', awkward, 'dump'], options)).ops, [
    'SET T|a',
  ]);
  t.false(existsSync(marker));
});

test('a password is asked for once', async (t) => {
  const { address, options, leavesNothing } = await remoteSwitch(t, {
    settings: { PasswordAuthentication: 'yes', PermitRootLogin: 'yes' },
  });
  for (const [typed, status] of [
    ['wrong\n', 3],
    ['\x03', 130],
  ]) {
    const terminal = onTerminal(
      t,
      undefined,
      `exec swssctl --ssh wrong-key ${address.join(' ')} watch`,
      options,
    );
    await terminal.sees('password:');
    terminal.type(typed);
    t.is((await terminal.done).status, status);
    t.is(terminal.screen.match(/password:/g).length, 1);
  }
  await leavesNothing();
});

test('a watch survives a dropped tunnel', async (t) => {
  const { server, sshd, address, options, leavesNothing } = await remoteSwitch(t);
  const watch = await watching(t, undefined, ['--ssh', 'leaf1', ...address], options);
  await sshd.halt();
  await watch.sees('GAP');
  await server.db().del('T|a');
  await sshd.launch();
  await watch.synced(2);
  t.deepEqual((await watch.stop()).ops, ['SET T|a', 'SYNCED', 'GAP', 'DEL T|a', 'SYNCED']);
  await leavesNothing();
});

test('Ctrl-Z on a terminal leaves no subscriber on the switch', async (t) => {
  const { server, address, options, leavesNothing } = await remoteSwitch(t);
  const terminal = onTerminal(t, undefined, 'exec bash --norc -i', options);
  terminal.type(`swssctl --ssh leaf1 ${address.join(' ')} watch\n`);
  await terminal.sees('f=1');
  terminal.type('\x1a');
  await terminal.sees('Stopped');
  await until(async () => (await server.swssctlClients()).length === 0);
  await server.db().hset('T|a', 'f', 2);
  terminal.type('fg\n');
  await terminal.sees('f 1 -> 2');
  terminal.type('\x03');
  await leavesNothing();
  terminal.type('echo status=$?; exit\n');
  t.regex((await terminal.done).screen, /status=130/);
});

test('ssh does not outlive a swssctl that is killed', async (t) => {
  const { sshd, address, options } = await remoteSwitch(t);
  const watch = await watching(t, undefined, ['--ssh', 'leaf1', ...address], options);
  t.is(sshd.sessions.length, 1);
  watch.child.kill('SIGKILL');
  await until(() => sshd.sessions.length === 0);
});

test('one switch that is down does not stop the others', async (t) => {
  const { server, address, options, swssctl } = await remoteSwitch(t);
  const dump = await swssctl('leaf1', '--ssh', 'down', '--ssh', 'leaf2', 'dump');
  t.deepEqual(
    dump.tuples.map(({ host }) => host),
    ['leaf1', 'leaf2'],
  );
  t.is(dump.status, 3);
  t.regex(dump.stderr, /down is missing/);
  failsWith(t, await swssctl('leaf1', '--ssh', 'leaf2', 'del', 'T', 'a'), 2, /one switch/);

  const watch = start(
    t,
    undefined,
    ['--ssh', 'down', '--ssh', 'leaf1', '--ssh', 'wrong-key', ...address, 'watch', '--markers'],
    options,
  );
  await watch.sees('{"host":"leaf1","op":"SYNCED"}');
  await watch.sees('{"host":"down","op":"GAP"}');
  await watch.sees('giving up');
  await server.db().del('T|a');
  await watch.sees('DEL');
  t.is((await swssctl('down', '--ssh', 'wrong-key', 'watch')).status, 3);
});
