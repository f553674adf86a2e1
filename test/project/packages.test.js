// Each way to install that the docs show, tried outside the checkout.
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import test from 'ava';
import { environment, folderFor, Process, ROOT } from '../support/cli.js';
import { serverFor } from '../support/server.js';
import { which } from '../support/sshd.js';

// Without the settings that `npm test` passes down, which describe the checkout.
const USER_ENV = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(package|lifecycle|command|config_(local_|global_)?prefix)/.test(name),
  ),
);

async function sh(cwd, command, ...args) {
  return (await promisify(execFile)(command, args, { cwd, env: USER_ENV })).stdout;
}

async function pack(folder) {
  await sh(ROOT, 'npm', 'pack', '--pack-destination', folder);
  return join(
    folder,
    readdirSync(folder).find((name) => name.endsWith('.tgz')),
  );
}

async function checkCommands(t, executable, env = {}) {
  const server = await serverFor(t, { 'T|a': { f: '1' } });
  const swssctl = (args, extra = env) =>
    new Process(t, executable, args, { env: environment(server, extra), cwd: server.folder }).done;
  t.like(await swssctl(['dump']), { ops: ['SET T|a'], stderr: '' });
  t.regex((await swssctl(['dump', '-o', 'table'])).stdout, /│ a +│ 1 │/);
  t.deepEqual((await swssctl(['watch', '--during', `${executable} del T a`])).ops, ['DEL T|a']);
  t.regex((await swssctl(['demo'], {})).stdout, /mtu 9100 -> 1500/);
}

async function checkGlobalInstall(t, folder, ...source) {
  const prefix = join(folder, 'prefix');
  await sh(folder, 'npm', 'install', '--global', '--prefer-offline', '--prefix', prefix, ...source);
  await checkCommands(t, join(prefix, 'bin', 'swssctl'));
  if (!which('man') && !process.env.CI) return t.log('man is not installed, so the pages were not shown');
  for (const [page, text] of [
    ['swssctl', /EXIT STATUS/],
    ['swssctl-watch', /--debounce/],
  ]) {
    const man = await new Process(t, 'man', [page], { env: { PATH: `${prefix}/bin:/usr/bin:/bin` } }).done;
    t.regex(man.stdout, text);
    t.is(man.stderr, '');
  }
}

test.serial('a tarball installs globally, with its man pages', async (t) => {
  const folder = folderFor(t);
  await checkGlobalInstall(t, folder, await pack(folder));
});

test.serial('a git URL installs globally', async (t) => {
  const folder = folderFor(t);
  const repository = join(folder, 'repository');
  cpSync(ROOT, repository, {
    recursive: true,
    filter: (path) => !/^(node_modules|dist|\.git|\.cache)$/.test(path.slice(ROOT.length)),
  });
  await sh(
    repository,
    'sh',
    '-c',
    'git init -q && git add -A && git -c user.name=test -c user.email=test@example.invalid commit -qm copy',
  );
  await checkGlobalInstall(t, folder, '--install-links', `git+file://${repository}`);
});

test.serial('a TypeScript project imports the library with its types', async (t) => {
  const folder = folderFor(t);
  const project = join(folder, 'project');
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{"type":"module"}');
  await sh(project, 'npm', 'install', '--prefer-offline', await pack(folder));
  const server = await serverFor(t);
  const source = `
    import { connect, SubscriberStateTable, Table, type Tuple } from 'swssctl';
    const database = await connect({ socket: ${JSON.stringify(server.socket)} });
    await new Table(database, 'T').set('a', { f: ['x'] });
    const [tuple]: Tuple[] = await new SubscriberStateTable(database, 'T').pops();
    // @ts-expect-error
    void (tuple.op === 'PUT');
    console.log(JSON.stringify(tuple.fields));
    await database.close();`;
  writeFileSync(join(project, 'main.ts'), source);
  await sh(
    project,
    join(ROOT, 'node_modules/.bin/tsc'),
    '--strict',
    '--module',
    'nodenext',
    '--target',
    'es2022',
    'main.ts',
  );
  t.is(await sh(project, process.execPath, 'main.js'), '{"f":["x"]}\n');
});

test.serial('the single executable runs with no Node on PATH', async (t) => {
  const folder = folderFor(t);
  t.regex(
    await sh(ROOT, process.execPath, 'scripts/executable.js', join(folder, 'swssctl')),
    /MB, for \w+ with glibc 2\.\d+/,
  );
  await checkCommands(t, join(folder, 'swssctl'), { PATH: folder });
});
