// Usage: with-programs.js PROGRAM... -- COMMAND...
// Runs the command with those programs on PATH. One that is missing is unpacked from Debian's packages
// into .cache/, which needs no root and installs nothing.
import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { delimiter, join } from 'node:path';
import { fail, inProject } from './project.js';

const PROGRAMS = {
  'redis-server': { packages: ['redis-server', 'redis-tools'], path: 'usr/bin/redis-server' },
  'redis-cli': { packages: ['redis-tools'], path: 'usr/bin/redis-cli' },
  sshd: { packages: ['openssh-server'], path: 'usr/sbin/sshd' },
  jq: { packages: ['jq'], path: 'usr/bin/jq' },
};

const CACHE = inProject('.cache');
const WRAPPERS = join(CACHE, 'bin');
const TREE = join(CACHE, 'debian');
const searchPath = [process.env.PATH, inProject('node_modules', '.bin'), '/usr/sbin', WRAPPERS].join(delimiter);

const isOnPath = (program) => searchPath.split(delimiter).some((folder) => existsSync(join(folder, program)));
const quote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

function download(packages, folder) {
  // Package lists of our own: the system's may be missing or stale, and only root can refresh them.
  const state = join(CACHE, 'apt');
  mkdirSync(join(state, 'lists', 'partial'), { recursive: true });
  const settings = [`Dir::State::Lists=${state}/lists`, `Dir::Cache=${state}`, 'Debug::NoLocking=1'];
  const apt = (...args) =>
    execFileSync('apt-get', [...settings.flatMap((setting) => ['-o', setting]), ...args], {
      cwd: folder,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  apt('update');
  const plan = apt('install', '--simulate', '--no-install-recommends', ...packages);
  const libraries = Array.from(plan.matchAll(/^Inst (lib\S+) \(/gm), ([, name]) => name);
  apt('download', ...packages, ...libraries);
}

function unpack(program) {
  const { packages, path } = PROGRAMS[program];
  const folder = join(CACHE, 'downloads');
  console.error(`Fetching Debian's ${packages[0]} into .cache/`);
  rmSync(folder, { recursive: true, force: true });
  for (const needed of [folder, WRAPPERS, TREE]) mkdirSync(needed, { recursive: true });
  download(packages, folder);
  for (const file of readdirSync(folder)) execFileSync('dpkg', ['-x', join(folder, file), TREE]);
  const libraries = ['usr/lib', 'lib']
    .map((lib) => join(TREE, lib))
    .filter(existsSync)
    .flatMap((lib) =>
      readdirSync(lib)
        .filter((name) => name.includes('-linux-'))
        .map((name) => join(lib, name)),
    );
  const environment = libraries.length > 0 ? `LD_LIBRARY_PATH=${quote(libraries.join(':'))} ` : '';
  writeFileSync(join(WRAPPERS, program), `#!/bin/sh\n${environment}exec ${quote(join(TREE, path))} "$@"\n`, {
    mode: 0o755,
  });
}

const split = process.argv.indexOf('--');
const [command, ...args] = process.argv.slice(split + 1);
for (const program of process.argv.slice(2, split).filter((name) => !isOnPath(name))) {
  try {
    unpack(program);
  } catch {
    const install =
      process.platform === 'darwin'
        ? `brew install ${program.replace(/-.*/, '')}`
        : `sudo apt-get install ${PROGRAMS[program].packages[0]}`;
    fail(`${program} is needed and could not be fetched. Run: ${install}`);
  }
}

const child = spawn(command, args, { stdio: 'inherit', env: { ...process.env, PATH: searchPath } });
// The terminal sends Ctrl-C to the command too, and the command decides when to end.
process.on('SIGINT', () => {});
process.on('SIGTERM', () => child.kill());
child.on('exit', (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
