import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import test from 'ava';
import { environment, failsWith, fileWith, folderFor, Process, ROOT, run } from '../../support/cli.js';
import { freePort, serverFor } from '../../support/server.js';

const ROWS = { 'T|k': { f: 'v' } };

test('TCP, a password and an ACL user all work', async (t) => {
  const port = await freePort();
  const server = await serverFor(t, ROWS, { port, requirepass: 'p@ss' });
  await server.db().call('ACL', 'SETUSER', 'reader', 'on', '>other', '~T*', '+@read', '+select');
  const dump = async (args, env) => (await run(t, server, ['dump', ...args], { env })).ops;
  t.deepEqual(await dump(['-u', `redis://:p%40ss@127.0.0.1:${port}`]), ['SET T|k']);
  t.deepEqual(await dump([], { REDISCLI_AUTH: 'p@ss' }), ['SET T|k']);
  t.deepEqual(await dump(['-u', `redis://reader:other@127.0.0.1:${port}/4`]), ['SET T|k']);
  t.deepEqual(await dump(['--user', 'reader'], { REDISCLI_AUTH: 'other' }), ['SET T|k']);
});

test('a password that is not needed does no harm', async (t) => {
  t.deepEqual((await run(t, await serverFor(t, ROWS), ['dump'], { env: { REDISCLI_AUTH: 'x' } })).ops, [
    'SET T|k',
  ]);
});

test('a wrong or missing password is named, and never echoed', async (t) => {
  const server = await serverFor(t, ROWS, { requirepass: 'right' });
  const url = `unix://:hunter2@${server.socket}`;
  for (const [args, status, pattern] of [
    [['-u', url, 'dump'], 3, /refused the user name or password/],
    [['-u', url, 'watch'], 3, /refused the user name or password/],
    [['dump'], 3, /needs a password; set REDISCLI_AUTH/],
    [['dump', `--ulr=${url}`], 2, /unknown option/],
  ]) {
    const result = await run(t, server, args);
    failsWith(t, result, status, pattern);
    t.notRegex(result.stderr, /hunter2/);
  }
});

test('TLS checks the certificate, and sends ours', async (t) => {
  const folder = folderFor(t);
  const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'pipe' });
  const port = await freePort();
  const server = await serverFor(t, ROWS, {
    'tls-port': port,
    'tls-cert-file': cert,
    'tls-key-file': key,
    'tls-ca-cert-file': cert,
  });
  const args = ['dump', '-u', `rediss://127.0.0.1:${port}`];
  t.deepEqual((await run(t, server, [...args, '--tls-ca', cert, '--tls-cert', cert, '--tls-key', key])).ops, [
    'SET T|k',
  ]);
  failsWith(t, await run(t, server, args), 3, /self-signed certificate.*--tls-ca/);
  failsWith(t, await run(t, server, ['dump', '-u', `redis://127.0.0.1:${port}`]), 3, /TLS/);
  failsWith(
    t,
    await run(t, server, [...args, '--tls-ca', cert, '--tls-cert', cert, '--tls-key', fileWith(t, 'junk')]),
    3,
    /cannot connect/,
  );
});

test('a failed SELECT never falls back to database 0', async (t) => {
  const server = await serverFor(t, {}, { databases: 2 });
  for (const args of [['set', 'T', 'k', 'f=v'], ['dump'], ['watch']])
    failsWith(t, await run(t, server, args), 3, /SELECT 4.*out of range/);
  t.is(await server.db(0).dbsize(), 0);
});

test('a missing socket and a closed port are named', async (t) => {
  failsWith(t, await run(t, undefined, ['dump']), 3, /nonexistent\/redis.sock: no such socket/);
  failsWith(
    t,
    await run(t, undefined, ['set', 'T', 'k', '-u', `redis://127.0.0.1:${await freePort()}`]),
    3,
    /refused.*nothing was written/,
  );
});

test('a forbidden socket is named with its fix', async (t) => {
  const server = await serverFor(t);
  chmodSync(server.socket, 0);
  // Root may open anything, so it runs a copy as nobody.
  const copy = folderFor(t);
  chmodSync(copy, 0o755);
  for (const part of ['bin', 'dist/cli']) cpSync(join(ROOT, part), join(copy, part), { recursive: true });
  cpSync(process.execPath, join(copy, 'node'));
  const options = {
    env: environment(server),
    cwd: copy,
    ...(process.getuid() === 0 && { uid: 65_534, gid: 65_534 }),
  };
  failsWith(
    t,
    await new Process(t, './node', ['bin/swssctl.js', 'dump'], options).done,
    3,
    /permission denied; join the socket's group/,
  );
});

test('a frozen server meets a deadline', async (t) => {
  const server = await serverFor(t);
  server.freeze();
  const results = await Promise.all(
    [['dump'], ['watch'], ['pubsub', 'subscribe', 'c']].map((args) => run(t, server, args)),
  );
  for (const result of results) failsWith(t, result, 3, /did not answer for 5 s/);
});

test('a cluster node is refused, even for database 0', async (t) => {
  const server = await serverFor(
    t,
    {},
    { 'cluster-enabled': 'yes', port: await freePort(), 'cluster-port': await freePort() },
  );
  for (const args of [['-d', 'appl', 'dump'], ['watch'], ['pubsub', 'channels']])
    failsWith(t, await run(t, server, args), 3, /Redis Cluster node/);
});

/** Passes traffic on. Once a connection has sent a write, it gets `passed` more replies, and then a hang-up. */
async function losesReplyToWrite(t, server, passed) {
  const path = join(server.folder, 'proxy.sock');
  const proxy = { path, writes: 0 };
  const listener = createServer((client) => {
    const upstream = connect(server.socket);
    for (const socket of [client, upstream]) socket.on('error', () => {});
    let [wrote, replies] = [false, 0];
    client.pipe(upstream);
    client.on('data', (chunk) => {
      if (!chunk.includes('HDEL')) return;
      wrote = true;
      proxy.writes++;
    });
    upstream.on('data', (chunk) => (wrote && replies++ >= passed ? client.destroy() : client.write(chunk)));
  }).listen(path);
  await once(listener, 'listening');
  t.teardown(() => void listener.close());
  return proxy;
}

test('a write whose reply is lost is not sent again, and its outcome is unknown', async (t) => {
  const server = await serverFor(t);
  const proxy = await losesReplyToWrite(t, server, 0);
  failsWith(
    t,
    await run(t, server, ['-s', proxy.path, 'set', 'T', 'k', 'f=v']),
    3,
    /outcome of the write is unknown/,
  );
  t.is(proxy.writes, 1);
  t.is((await server.calls()).hset, 1);
});

test('a large load that fails says exactly what was written', async (t) => {
  const server = await serverFor(t);
  const proxy = await losesReplyToWrite(t, server, 1);
  const input = Array.from(
    { length: 60_000 },
    (_, n) => `{"table":"T","key":"${n}","op":"SET","fields":{"f":"v"}}\n`,
  ).join('');
  const { status, stderr } = await run(t, server, ['-s', proxy.path, 'load', '-'], { input });
  const counts =
    /first ([\d,]+) of 60,000 changed rows were written, through 'T\|(\d+)'; the outcome is unknown for ([\d,]+) rows.*last ([\d,]+) were not/.exec(
      stderr,
    );
  const [written, lastKey, unknown, unwritten] = counts.slice(1).map((count) => Number(count.replace(',', '')));
  t.is(status, 3);
  t.is(lastKey, written - 1);
  t.is(written + unknown + unwritten, 60_000);
  const stored = await server.db().dbsize();
  t.true(stored > written && stored <= written + unknown, `${stored} rows; ${stderr}`);
});
