import { randomBytes } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import test from 'ava';
import { Tunnel } from '../../../dist/lib/sources/live/ssh/tunnel.js';
import { failsWith, fileWith, onTerminal, run, start, watching } from '../../support/cli.js';
import { linkTo } from '../../support/link.js';
import { freePort, serverFor, until } from '../../support/server.js';
import { childrenOf, Sshd } from '../../support/sshd.js';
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
  const swssctl = (...args) => run(t, undefined, ['--ssh', 'leaf1', '--db-config', config, ...args], options);
  const { ops, stderr } = await swssctl('dump');
  t.deepEqual([ops, stderr], [['SET T|tcp'], '']);
  t.deepEqual((await swssctl('set', 'T', 'new', 'f=1')).ops, ['SET T|new']);
  t.deepEqual((await swssctl('-d', 'all', 'dump', '--sort')).ops, ['SET T|new', 'SET T|tcp']);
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
  failsWith(t, await closed.swssctl('leaf1', 'dump'), 3, /forwarding is disabled.*AllowTcpForwarding yes/);
  const noTcp = await remoteSwitch(t, { settings: { AllowTcpForwarding: 'no' } });
  failsWith(t, await noTcp.swssctl('leaf1', 'dump'), 3, /forwarding is disabled.*AllowTcpForwarding yes/);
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

test('neither ssh nor its folder outlives a swssctl that is killed', async (t) => {
  const { sshd, address, options, leavesNothing } = await remoteSwitch(t);
  const watch = await watching(t, undefined, ['--ssh', 'leaf1', ...address], options);
  t.is(sshd.sessions.length, 1);
  t.is(readdirSync(sshd.env.TMPDIR).length, 1);
  watch.child.kill('SIGKILL');
  await leavesNothing();
});

test('ssh bears a hang-up', async (t) => {
  const { server, address, options } = await remoteSwitch(t);
  const watch = await watching(t, undefined, ['--ssh', 'leaf1', ...address], options);
  const ssh = childrenOf(watch.child.pid).find((pid) => readFileSync(`/proc/${pid}/comm`, 'utf8') === 'ssh\n');
  process.kill(ssh, 'SIGHUP');
  await server.db().del('T|a');
  await watch.sees('DEL');
  t.deepEqual((await watch.stop()).ops, ['SET T|a', 'SYNCED', 'DEL T|a']);
});

test("the user's ssh config cannot take away the session", async (t) => {
  const { sshd, swssctl } = await remoteSwitch(t);
  sshd.configureClient([
    'IgnoreUnknown UseKeychain',
    'UseKeychain yes',
    'SessionType none',
    'StdinNull yes',
    'ForkAfterAuthentication yes',
  ]);
  t.deepEqual((await swssctl('leaf1', 'dump')).ops, ['SET T|a']);
});

test('a missing TMPDIR is named', async (t) => {
  const { address, options } = await remoteSwitch(t);
  const env = { ...options.env, TMPDIR: '/nonexistent/tmp' };
  failsWith(
    t,
    await run(t, undefined, ['--ssh', 'leaf1', ...address, 'dump'], { env }),
    2,
    /nonexistent.*set TMPDIR/,
  );
});

test('a TACACS denial is quoted, and not the banner', async (t) => {
  const { swssctl } = await remoteSwitch(t, {
    settings: {
      Banner: fileWith(t, 'Debian GNU/Linux 12\n'),
      ForceCommand: 'echo /usr/bin/sh authorize failed by TACACS+; exit 1',
    },
  });
  failsWith(
    t,
    await swssctl('leaf1', 'dump'),
    3,
    /cannot run sh.*: \/usr\/bin\/sh authorize failed by TACACS\+\n/,
  );
});

test('on a terminal, a switch that needs a password asks while the others log in', async (t) => {
  const { address, options } = await remoteSwitch(t, {
    settings: { PasswordAuthentication: 'yes', PermitRootLogin: 'yes' },
  });
  const terminal = onTerminal(
    t,
    undefined,
    `exec swssctl --ssh wrong-key --ssh leaf1 ${address.join(' ')} watch`,
    options,
  );
  await terminal.sees('password:');
  await terminal.sees('f=1');
  terminal.type('wrong\n');
  await terminal.sees('authentication failed');
  t.is(terminal.screen.match(/password:/g).length, 1);
});

test("the switch's end of a silent tunnel closes by itself, and no other does", async (t) => {
  const [silent, suspended] = [await remoteSwitch(t), await remoteSwitch(t)];
  const link = await linkTo(t, silent.sshd, { tcp: true });
  silent.sshd.routeThrough(link);
  const [stopped] = await Promise.all(
    [suspended, silent].map(({ address, options }) =>
      watching(t, undefined, ['--ssh', 'leaf1', ...address], options),
    ),
  );
  const [session] = silent.sshd.sessions;
  const { sessions } = suspended.sshd;
  stopped.child.kill('SIGSTOP');
  await sleep(3500);
  link.freeze();
  await until(async () => (await silent.server.swssctlClients()).length === 0);
  await until(() => !silent.sshd.sessions.includes(session), undefined, 3000);
  t.deepEqual(suspended.sshd.sessions, sessions);
});

test('an upload that fills the tunnel for longer than its heartbeats allow goes through', async (t) => {
  const { server, sshd, address, options } = await remoteSwitch(t);
  sshd.routeThrough(await linkTo(t, sshd, { tcp: true, bitsPerSecond: 300_000 }));
  const value = randomBytes(1_100_000).toString('base64');
  const input = JSON.stringify({ table: 'T', key: 'big', op: 'SET', fields: { value } });
  t.is((await run(t, undefined, ['--ssh', 'leaf1', ...address, 'load', '-'], { ...options, input })).status, 0);
  t.true((await server.db().hget('T|big', 'value')) === value);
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
  await watch.sees('"host":"leaf1","op":"SYNCED"}');
  await watch.sees('"host":"down","op":"GAP"}');
  await watch.sees('giving up');
  await server.db().del('T|a');
  await watch.sees('DEL');
  t.is((await swssctl('down', '--ssh', 'wrong-key', 'watch')).status, 3);
});

test('a login that never starts the script is given up', async (t) => {
  const { swssctl } = await remoteSwitch(t, { settings: { ForceCommand: 'cat >/dev/null' } });
  failsWith(t, await swssctl('leaf1', 'dump'), 3, /took the login, but did not start sh/);
});

test('all who wait for a login that is given up hear why', async (t) => {
  const { sshd } = await remoteSwitch(t, { settings: { ForceCommand: 'cat >/dev/null' } });
  const { PATH } = process.env;
  process.env.PATH = sshd.env.PATH;
  const tunnel = new Tunnel('leaf1', { silent: true });
  process.env.PATH = PATH;
  t.teardown(() => tunnel.close());
  const message = /took the login, but did not start sh/;
  const early = t.throwsAsync(tunnel.inspect('/absent'), { message });
  await until(() => sshd.log.includes('Accepted publickey'));
  await sleep(3000);
  await Promise.all([early, t.throwsAsync(tunnel.loggedIn(), { message })]);
});

test('a banner is not given as the reason why sh did not run', async (t) => {
  const { swssctl } = await remoteSwitch(t, {
    settings: { Banner: fileWith(t, 'Hi\n'), ForceCommand: 'exit 9' },
  });
  failsWith(t, await swssctl('leaf1', 'dump'), 3, /needs: it ended with status 9/);
});

test('a TMPDIR that no socket can be in is passed over', async (t) => {
  const { server, address, options } = await remoteSwitch(t);
  for (const name of ['%h', 'x'.repeat(100)]) {
    const env = { ...options.env, TMPDIR: join(options.env.TMPDIR, name) };
    mkdirSync(env.TMPDIR);
    t.is((await run(t, server, ['--ssh', 'leaf1', ...address, 'dump'], { env })).status, 0);
  }
});
