import test from 'ava';
import { failsWith, fileWith, folderFor, run, shell, watching } from '../../support/cli.js';
import { freePort, seed, serverFor } from '../../support/server.js';
import { at, databaseConfig, multiAsicSwitch } from '../../support/switch.js';

const NO_URL = { env: { SWSSCTL_URL: undefined } };

test("the file's ids, separators and instances win over the built-in list", async (t) => {
  const port = await freePort();
  const [main, second] = [await serverFor(t), await serverFor(t, {}, { port })];
  const config = databaseConfig(at(main), {
    STATE_DB: { unix_socket_path: `${second.folder}/absent`, hostname: '127.0.0.1', port },
  });
  config.DATABASES.CONFIG_DB = { id: 9, separator: '/', instance: 'redis' };
  await seed(main, { 'T/a': { f: 1 } }, 9);
  const watch = await watching(
    t,
    undefined,
    ['--db-config', fileWith(t, `\ufeff${JSON.stringify(config)}`), '-d', 'all'],
    NO_URL,
  );
  await seed(second, { 'T|b': { f: 1 } }, 6);
  t.deepEqual((await watch.stop()).ops, ['SET T|a', 'SYNCED', 'SET T|b']);
});

test('a broken database config is named', async (t) => {
  for (const content of [
    '{',
    '{}',
    { INSTANCES: {}, DATABASES: { X: { id: 1, separator: ':', instance: 'none' } } },
  ]) {
    failsWith(
      t,
      await run(t, undefined, ['dump', '--db-config', fileWith(t, content)]),
      2,
      /input.json is not a valid/,
    );
  }
  failsWith(t, await run(t, undefined, ['dump', '--db-config', '/nonexistent/file']), 2, /there is no file/);
});

test('-n picks an ASIC or a DPU, and all leaves out only what is not fitted', async (t) => {
  const { args, options } = await multiAsicSwitch(t);
  const dump = (...more) => run(t, undefined, [...args, 'dump', ...more], options);
  const names = ({ tuples }) => tuples.map(({ namespace, fields }) => [namespace, fields.hostname]);
  t.deepEqual(names(await dump()), [[undefined, 'localhost']]);
  t.deepEqual(names(await dump('-n', 'dpu0')), [['dpu0', 'dpu0']]);
  const all = await dump('-n', 'all');
  t.deepEqual(names(all), [
    [undefined, 'localhost'],
    ['asic0', 'asic0'],
    ['dpu0', 'dpu0'],
  ]);
  t.regex(all.stderr, /dpu1 is listed, but its file .* is missing/);
  failsWith(
    t,
    await dump('-n', 'asic7'),
    2,
    /unknown namespace 'asic7'; the known ones are localhost, asic0, dpu0, dpu1/,
  );
  failsWith(t, await dump('-n', 'dpu1'), 2, /is missing/);
  failsWith(t, await run(t, undefined, [...args, 'dump', '-n', 'asic0']), 2, /has its own server/);
  failsWith(t, await run(t, undefined, [...args, 'set', 'T', 'k', '-n', 'all'], options), 2, /one namespace/);
});

test("an ASIC whose socket is gone is never read from the host's port", async (t) => {
  const { args, options, save } = await multiAsicSwitch(t);
  const port = await freePort();
  await serverFor(t, { 'HOST|row': { f: 1 } }, { port });
  save('localhost/database_config.json', databaseConfig({ hostname: '127.0.0.1', port }));
  save(
    'asic0/database_config.json',
    databaseConfig({ hostname: '127.0.0.1', port, unix_socket_path: '/nonexistent/redis.sock' }),
  );
  failsWith(t, await run(t, undefined, [...args, 'dump', '-n', 'asic0'], options), 3, /no such socket/);
});

test('the multi-ASIC file is dumped, compared and loaded', async (t) => {
  const { servers, args, options } = await multiAsicSwitch(t);
  const swssctl = (...more) => run(t, undefined, [...args, ...more], options);
  const saved = (await swssctl('dump', '-n', 'all', '-o', 'config')).stdout;
  t.deepEqual(JSON.parse(saved).asic0, { DEVICE_METADATA: { localhost: { hostname: 'asic0' } } });
  const file = fileWith(t, saved);
  t.is((await swssctl('diff', file)).status, 0);

  for (const name of ['asic0', 'dpu0']) await servers[name].db().flushdb();
  t.deepEqual(
    (await swssctl('diff', file)).tuples.map(({ namespace }) => namespace),
    ['asic0', 'dpu0'],
  );
  await swssctl('load', file, '-n', 'dpu0');
  t.is(await servers.asic0.db().dbsize(), 0);
  await swssctl('load', file);
  t.is((await swssctl('dump', '-n', 'all', '-o', 'config')).stdout, saved);

  await servers.dpu0.crash();
  t.like(await swssctl('dump', '-n', 'all', '-o', 'config'), { status: 3, lines: { length: 0 } });
});

test('a multi-ASIC file is not poured into one server', async (t) => {
  const server = await serverFor(t);
  failsWith(
    t,
    await run(t, server, ['load', fileWith(t, { localhost: { T: { a: {} } }, asic0: { T: { b: {} } } })]),
    2,
    /asic0/,
  );
  t.is(await server.db().dbsize(), 0);
});

test('one signal ends the wait for a database config that is a pipe', async (t) => {
  const script = 'mkfifo config; timeout --preserve-status -k 20 1 swssctl --db-config config dump';
  t.is((await shell(t, undefined, script, { cwd: folderFor(t) }).done).status, 143);
});
