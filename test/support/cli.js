import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { shellWord } from '../../dist/lib/support/wording.js';
import { makeFolder, until } from './server.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BIN = join(ROOT, 'bin', 'swssctl.js');

/** With no server given, the address is a socket that cannot exist, so the default one is never used. */
export function environment(server, extra = {}) {
  const unset = {
    NODE_EXTRA_CA_CERTS: undefined,
    REDISCLI_AUTH: undefined,
    NO_COLOR: undefined,
    COLUMNS: undefined,
  };
  const url = `unix://${server?.socket ?? '/nonexistent/redis.sock'}`;
  return { ...process.env, ...unset, TERM: 'xterm', SHELL: '/bin/sh', SWSSCTL_URL: url, ...extra };
}

/** A running program and what it has printed so far. */
export class Process {
  #chunks = [];
  stderr = '';

  constructor(t, command, args, options) {
    this.child = spawn(command, args, options);
    this.child.stdin.on('error', () => {});
    this.child.stdout.on('data', (chunk) => this.#chunks.push(chunk));
    this.child.stderr.on('data', (chunk) => (this.stderr += chunk));
    this.done = once(this.child, 'close').then(([status, signal]) =>
      Object.assign(this, { status: status ?? signal }),
    );
    t.teardown(() => this.child.kill('SIGKILL'));
  }

  get bytes() {
    return Buffer.concat(this.#chunks);
  }

  get stdout() {
    return this.bytes.toString();
  }

  /** What a terminal shows, without colours. */
  get screen() {
    return stripVTControlCharacters(this.stdout).replaceAll('\r\n', '\n');
  }

  get lines() {
    return this.stdout.split('\n').slice(0, -1);
  }

  get tuples() {
    return this.lines.map((line) => JSON.parse(line));
  }

  /** `SET PORT|Ethernet0`, `GAP`, ... */
  get ops() {
    return this.tuples.map(({ op, table, key }) => (table === undefined ? op : `${op} ${table}|${key}`));
  }

  until(condition) {
    return until(
      () => condition(this),
      () => `${condition}\nstdout: ${this.stdout.slice(-2000)}\nstderr: ${this.stderr}`,
    );
  }

  sees(text) {
    return this.until(() => this.screen.includes(text) || this.stderr.includes(text));
  }

  synced(count = 1) {
    return this.until(() => this.stdout.split('SYNCED').length > count);
  }

  type(text) {
    this.child.stdin.write(text);
  }

  stop(signal = 'SIGINT') {
    this.child.kill(signal);
    return this.done;
  }
}

export function start(t, server, args, { env, cwd } = {}) {
  return new Process(t, process.execPath, [BIN, ...args], { env: environment(server, env), cwd });
}

export function run(t, server, args, { input = '', ...options } = {}) {
  const started = start(t, server, args, options);
  started.child.stdin.end(input);
  return started.done;
}

/** A watch with markers that has finished its first listing. */
export async function watching(t, server, args = [], options = {}) {
  const watch = start(t, server, ['watch', '--markers', ...args], options);
  await watch.synced();
  return watch;
}

/** The switch of `demo --serve`, which ends with the test. */
export async function demoSwitch(t) {
  const demo = start(t, undefined, ['demo', '--serve']);
  await demo.sees('mtu=1500');
  return { socket: / -s (\S+)/.exec(demo.stdout)[1] };
}

export function folderFor(t) {
  const folder = makeFolder();
  t.teardown(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function fileWith(t, content, name = 'input.json') {
  const path = join(folderFor(t), name);
  writeFileSync(
    path,
    typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content, null, 4),
  );
  return path;
}

/** An environment in which `swssctl` is on PATH. */
export function shellEnvironment(t, server, env = {}) {
  const folder = folderFor(t);
  writeFileSync(
    join(folder, 'swssctl'),
    `#!/bin/sh\nexec ${shellWord(process.execPath)} ${shellWord(BIN)} "$@"\n`,
    { mode: 0o755 },
  );
  return environment(server, { ...env, PATH: `${folder}:${env.PATH ?? process.env.PATH}` });
}

export function shell(t, server, script, { env, cwd } = {}) {
  return new Process(t, 'bash', ['-c', script], { env: shellEnvironment(t, server, env), cwd });
}

/** Runs a shell command on a real pseudo-terminal. Both its streams come out as `stdout`. */
export function onTerminal(t, server, script, { columns = 100, env, cwd } = {}) {
  const args = ['-qefc', `stty cols ${columns} rows 50; ${script}`, '/dev/null'];
  return new Process(t, 'script', args, { env: shellEnvironment(t, server, env), cwd });
}

/** The rows that a stream adds up to, in the form of `Server.snapshot` for text without lists. */
export function replay(tuples, separator = '|') {
  const rows = {};
  for (const { op, table, key, fields } of tuples) {
    if (op === 'SET') rows[table + separator + key] = fields;
    else if (op === 'DEL') delete rows[table + separator + key];
  }
  return rows;
}

/** Asserts the one-line error that bad input must get. */
export function failsWith(t, result, status, pattern) {
  t.regex(result.stderr, pattern);
  t.regex(result.stderr, /^swssctl: [^\n]+\n$/);
  t.is(result.status, status);
  // A dump that fails leaves a fragment, and nothing else may be there.
  t.regex(result.stdout, /^(\{"incomplete":"[^\n"]+)?$/);
}
