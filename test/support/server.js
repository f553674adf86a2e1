import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';

/** Set up as a switch's is. */
const SWITCH_SETTINGS = {
  port: 0,
  bind: '127.0.0.1',
  save: '',
  databases: 100,
  'notify-keyspace-events': 'AKE',
  'client-output-buffer-limit': 'pubsub 0 0 0',
};

export function makeFolder() {
  return mkdtempSync(join(tmpdir(), 'swss-test-'));
}

export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  probe.close();
  await once(probe, 'close');
  return port;
}

/** Polls until `condition` gives something true. The deadline only stops a broken test from hanging. */
export async function until(condition, describe = () => String(condition), deadlineMs = 30_000) {
  for (const started = Date.now(); Date.now() - started < deadlineMs; await sleep(10)) {
    const result = await condition();
    if (result) return result;
  }
  throw new Error(`gave up waiting for: ${describe()}`);
}

export function accepts(address) {
  return new Promise((resolve) => {
    const socket = connect(address, () => resolve(Boolean(socket.destroy())));
    socket.on('error', () => resolve(false));
  });
}

/** A real redis-server on a private socket. TEST_REDIS_SERVER names another build to run against. */
export class Server {
  folder = makeFolder();
  socket = join(this.folder, 'redis.sock');
  #settings;
  #child;
  #clients = new Map();

  constructor(settings) {
    this.#settings = { ...SWITCH_SETTINGS, unixsocket: this.socket, dir: this.folder, ...settings };
  }

  static async start(settings = {}) {
    const server = new Server(settings);
    await server.launch();
    const info = await server.db(0).call('INFO', 'server');
    server.version = Number.parseFloat(/redis_version:(.*)/.exec(info)[1]);
    return server;
  }

  async launch(overrides = {}) {
    const args = Object.entries({ ...this.#settings, ...overrides }).flatMap(([name, value]) => [
      `--${name}`,
      ...(value === '' ? [''] : String(value).split(' ')),
    ]);
    this.#child = spawn(process.env.TEST_REDIS_SERVER ?? 'redis-server', args, {
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    let log = '';
    for (const stream of [this.#child.stdout, this.#child.stderr]) stream.on('data', (chunk) => (log += chunk));
    await until(() => {
      if (this.#child.exitCode !== null) throw new Error(`redis-server did not start: ${log}`);
      return accepts({ path: this.socket });
    });
  }

  get pid() {
    return this.#child.pid;
  }

  /** An independent client, for setting up and for checking. CONFIG_DB by default. */
  db(id = 4) {
    if (!this.#clients.has(id)) this.#clients.set(id, this.client(id));
    return this.#clients.get(id);
  }

  client(db = 0) {
    const { requirepass: password } = this.#settings;
    const client = new Redis({
      path: this.socket,
      db,
      password,
      protocol: 2,
      retryStrategy: null,
      enableReadyCheck: false,
      disableClientInfo: true,
    });
    client.on('error', () => {});
    this.#clients.set(Symbol('client'), client);
    return client;
  }

  /** Every hash of a database as stored, with bytes as Latin-1. */
  async snapshot(id = 4) {
    const client = this.db(id);
    const keys = await client.callBuffer('KEYS', '*');
    const replies = await Promise.all(keys.map((key) => client.callBuffer('HGETALL', key).catch(() => [])));
    const text = (bytes) => bytes.toString('latin1');
    const rows = replies.map((flat, i) => [
      text(keys[i]),
      Object.fromEntries(flat.flatMap((name, j) => (j % 2 ? [] : [[text(name), text(flat[j + 1])]]))),
    ]);
    return Object.fromEntries(rows.filter((_, i) => replies[i].length > 0));
  }

  /** The lines of CLIENT LIST that are swssctl's. */
  async swssctlClients() {
    return (await this.db(0).call('CLIENT', 'LIST'))
      .split('\n')
      .filter((line) => line.includes('name=swssctl'));
  }

  async killClients(role = '') {
    for (const line of await this.swssctlClients()) {
      if (line.includes(`name=swssctl-${role}`))
        await this.db(0).call('CLIENT', 'KILL', 'ID', /^id=(\d+)/.exec(line)[1]);
    }
  }

  /** An ACL user named `u` who may do everything, less what `rules` take away. */
  addUser(...rules) {
    return this.db(0).call(
      'ACL',
      'SETUSER',
      'u',
      'on',
      'nopass',
      '~*',
      ...(this.version >= 6.2 ? ['&*'] : []),
      '+@all',
      ...rules,
    );
  }

  /** How often each command has been called. */
  async calls() {
    const stats = await this.db(0).call('INFO', 'commandstats');
    return Object.fromEntries(
      Array.from(stats.matchAll(/cmdstat_(.+?):calls=(\d+)/g), ([, name, count]) => [name, Number(count)]),
    );
  }

  freeze() {
    this.#child.kill('SIGSTOP');
  }

  thaw() {
    this.#child.kill('SIGCONT');
  }

  async crash() {
    for (const client of this.#clients.values()) client.disconnect();
    this.#clients.clear();
    if (this.#child.exitCode !== null || this.#child.signalCode !== null) return;
    this.#child.kill('SIGKILL');
    await once(this.#child, 'exit');
  }

  async stop() {
    await this.crash();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** A server that ends with the test. `rows` go into CONFIG_DB. */
export async function serverFor(t, rows = {}, settings = {}) {
  const server = await Server.start(settings);
  t.teardown(() => server.stop());
  await seed(server, rows);
  return server;
}

export async function seed(server, rows, id = 4) {
  await Promise.all(
    Object.entries(rows).map(([key, fields]) =>
      server.db(id).call('HSET', key, ...Object.entries(fields).flat()),
    ),
  );
}

/** Writes `count` rows `<prefix><n>`, quickly. */
export async function fill(server, prefix, count, { id = 4, value = 'v', keys = count } = {}) {
  const script =
    "for i = ARGV[2], ARGV[3] do redis.call('HSET', ARGV[1] .. (i % ARGV[5]), 'n', i, 'value', ARGV[4]) end";
  for (let start = 0; start < count; start += 1000) {
    await server.db(id).call('EVAL', script, 0, prefix, start, Math.min(count, start + 1000) - 1, value, keys);
  }
}
