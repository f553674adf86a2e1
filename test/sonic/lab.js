// SONiC's own daemons, which build.sh has built, as a switch that ends with the test.
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Redis } from 'ioredis';
import { ROOT, run } from '../support/cli.js';
import { bundleWith, redisDump } from '../support/files.js';
import { until } from '../support/server.js';

export const RELEASES = process.env.SONIC_RELEASES?.split(',') ?? ['202305', '202605'];

export const scriptPath = (name) => join(ROOT, 'test/sonic', name);
export const buildFolder = (release) => join(ROOT, '.cache/sonic', release);

const DATABASES = { APPL_DB: 0, ASIC_DB: 1, COUNTERS_DB: 2, CONFIG_DB: 4, STATE_DB: 6 };
const QUIET_MS = 1500;

export class Lab {
  #env;
  #clients = new Map();

  /** `env` is for run.sh. */
  static async start(t, release, env = {}) {
    const lab = Object.assign(new Lab(), { t, release });
    lab.#env = { ...process.env, ...env, ROOT: buildFolder(release) };
    lab.socket = join(buildFolder(release), 'run/redis/redis.sock');
    lab.logs = join(buildFolder(release), 'run/swss');
    t.teardown(() => lab.#stop());
    await lab.control('start');
    await lab.ready();
    return lab;
  }

  async #stop() {
    for (const client of this.#clients.values()) client.disconnect();
    await this.control('stop');
  }

  async control(...args) {
    return (await promisify(execFile)(scriptPath('run.sh'), args, { env: this.#env })).stdout.trim();
  }

  /** Runs a command in the switch's own network. */
  inside(line) {
    return this.control('in', ...line.split(' '));
  }

  /** The cable of Ethernet20, for `6`. */
  cable(peer, state) {
    return this.inside(`ip link set peer${peer} ${state}`);
  }

  async signal(daemon, name) {
    process.kill(Number(await this.control('pid', daemon)), name);
  }

  /** An independent client, for checking. */
  db(name) {
    if (!this.#clients.has(name))
      this.#clients.set(
        name,
        new Redis({ path: this.socket, db: DATABASES[name] ?? name, retryStrategy: null }),
      );
    return this.#clients.get(name);
  }

  /** Runs swssctl with the words of a line. */
  swssctl(line, options) {
    return run(this.t, this, line.split(' '), options);
  }

  /** The same, for a step that only prepares. */
  async must(...lines) {
    for (const line of lines) {
      const { status, stderr } = await this.swssctl(line);
      if (status !== 0) throw new Error(`${line}: ${stderr}`);
    }
  }

  async ready() {
    await until(async () => (await this.db('APPL_DB').hget('PORT_TABLE:Ethernet28', 'oper_status')) === 'up');
    await this.quiet();
  }

  #recordings() {
    const names = readdirSync(this.logs).filter((name) => /^(swss|sairedis)\.rec$/.test(name));
    return Object.fromEntries(names.map((name) => [`log/${name}`, readFileSync(join(this.logs, name))]));
  }

  /** Resolves once orchagent has recorded no write for a while. It polls the ASIC without end. */
  async quiet() {
    const writes = () =>
      Object.values(this.#recordings())
        .join('')
        .match(/^.{26}\|([cCsSrRn]\||\w\w)/gm).length;
    for (let before; before !== (before = writes()); ) await sleep(QUIET_MS);
  }

  /** The hashes whose Redis keys match a glob. */
  async rows(name, glob = '*') {
    const keys = (await this.db(name).keys(glob)).sort();
    const rows = await Promise.all(
      keys.map((key) =>
        this.db(name)
          .hgetall(key)
          .catch(() => {}),
      ),
    );
    return Object.fromEntries(keys.flatMap((key, i) => (rows[i] ? [[key, rows[i]]] : [])));
  }

  /** The ASIC's objects whose keys hold a text. */
  async objects(text) {
    return Object.values(await this.rows('ASIC_DB', `ASIC_STATE:*${text}*`));
  }

  /** A techsupport bundle of this moment, made without swssctl. */
  async bundle() {
    await this.quiet();
    const files = this.#recordings();
    for (const name of Object.keys(DATABASES)) files[`dump/${name}.json`] = redisDump(await this.rows(name));
    return bundleWith(this.t, files);
  }
}
