import { inBackground } from '../../../support/async.js';
import { reworded, ServerError } from '../../../support/errors.js';
import { option } from '../../../support/option-names.js';
import { shellWord } from '../../../support/wording.js';
import type { Connection } from '../redis/connection.js';
import { unlessDenied } from '../redis/failures.js';
import { addFlags, missingFlags, readFlags } from '../redis/notifications.js';
import type { Abilities } from '../redis/subscription.js';
import type { Finding } from './watched-server.js';

/** Commands that change rows with no event. The last three have events from Redis 6. */
const SILENT_WITHOUT_TRACKING = [
  'flushdb',
  'flushall',
  'debug',
  'replicaof',
  'slaveof',
  'move',
  'restore',
  'migrate',
];

interface Counters {
  readonly polls: number;
  readonly swaps: number;
  readonly untrackedWipes: number;
  readonly configs: number;
  readonly readingMs: number;
}

/** Looks for what keyspace events never report: flushes, swaps, and notifications being turned off. */
export class Monitor {
  readonly #connection: Connection;
  #abilities: Abilities = { subscribed: false, tracking: false };
  #counters: Counters | undefined;
  #flags: string | undefined;
  #isReplica = false;
  #lastCheck: Promise<unknown> = Promise.resolve();

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Takes the first readings. Must come before the listing that they vouch for. */
  async start(abilities: Promise<Abilities> | Abilities): Promise<void> {
    [this.#abilities, this.#counters] = await Promise.all([
      abilities,
      this.#readCounters(),
      this.#readSettings(),
    ]);
  }

  get readingMs(): number {
    return this.#counters?.readingMs ?? 0;
  }

  /** Checks may overlap. They end in order, so that none ends before an earlier one's finding is known. */
  check(): Promise<Finding | undefined> {
    const counters = inBackground(this.#readCounters());
    const finding = this.#lastCheck.then(async () => this.#compare(await counters));
    this.#lastCheck = finding.catch(() => {});
    return finding;
  }

  async #compare(now: Counters | undefined): Promise<Finding | undefined> {
    const last = this.#counters;
    const wasRescanning = this.needsRescans;
    this.#counters = now;
    // Our own last INFO must have been counted. If not, the counters were reset and may hide anything.
    const reset = last && now && now.polls <= last.polls;
    const wiped =
      last &&
      now &&
      (now.swaps !== last.swaps || (!this.#abilities.tracking && now.untrackedWipes !== last.untrackedWipes));
    const reconfigured = last && now && now.configs !== last.configs;
    const [, after] = await Promise.all([
      (reset || wiped || reconfigured || !last || !now || this.#flags === undefined) && this.#readSettings(),
      reconfigured ? this.#readCounters() : undefined,
    ]);
    if (reset) return { kind: 'resync', reason: "the server's statistics were reset" };
    if (wiped)
      return { kind: 'resync', reason: 'a command such as FLUSHDB or SWAPDB ran, which sends no events' };
    if (wasRescanning !== this.needsRescans) return { kind: 'resync', reason: "the server's settings changed" };
    // Turning notifications off and on again takes two CONFIG calls, so a single one hid nothing.
    return reconfigured && after?.configs !== last.configs + 1 ? { kind: 'doubt' } : undefined;
  }

  async #readSettings(): Promise<void> {
    const connection = this.#connection;
    // Before Redis 7, CONFIG GET counts as a CONFIG call. Each of ours goes with a LASTSAVE, which is
    // subtracted, so that watchers do not take each other's reads for changes.
    const [flags, , replication] = await Promise.all([
      readFlags(connection),
      unlessDenied(connection.call('LASTSAVE')),
      !this.#abilities.tracking && unlessDenied(connection.call('INFO', 'replication')),
    ]);
    this.#flags = flags;
    this.#isReplica = String(replication).includes('role:slave');
  }

  async #readCounters(): Promise<Counters | undefined> {
    const stats = (await unlessDenied(this.#connection.call('INFO', 'commandstats')))?.toString();
    if (stats === undefined) return undefined;
    const commands = new Map(
      Array.from(stats.matchAll(/^cmdstat_(.+?):calls=(\d+),usec=(\d+)/gm), ([, name, calls, usec]) => [
        name,
        { calls: Number(calls), usec: Number(usec) },
      ]),
    );
    const sum = (figure: 'calls' | 'usec', names: readonly string[]): number =>
      names.reduce((total, name) => total + (commands.get(name)?.[figure] ?? 0), 0);
    const calls = (...names: string[]): number => sum('calls', names);
    const oldStyleConfigs = commands.has('config') ? calls('config') - calls('lastsave') : 0;
    return {
      polls: calls('info'),
      swaps: calls('swapdb'),
      untrackedWipes: calls(...SILENT_WITHOUT_TRACKING),
      configs: calls('config|set', 'config|resetstat') + oldStyleConfigs,
      readingMs: sum('usec', ['scan', 'hscan', 'hgetall', 'eval']) / 1000,
    };
  }

  get #missing(): string {
    return this.#flags === undefined ? '' : missingFlags(this.#flags);
  }

  /** Fails if notifications are known to be off, or with `enable` adds the missing flags. */
  async requireNotifications(enable: boolean): Promise<string | undefined> {
    const { label } = this.#connection;
    const missing = this.#missing;
    if (this.#flags === undefined || missing === '') return undefined;
    if (!enable) {
      const state = this.#flags === '' ? 'are off' : `lack the flags ${missing}`;
      const command = `redis-cli config set notify-keyspace-events ${shellWord(`${this.#flags.replace(/[KA]/g, '')}KA`)}`;
      throw new ServerError(
        'refused',
        `keyspace notifications ${state} on ${label}; add ${option('enableNotifications')}, or run: ${command}`,
      );
    }
    await addFlags(this.#connection, this.#flags, missing).catch((error: unknown) => {
      throw reworded(error, (message) => `cannot enable keyspace notifications: ${message}`);
    });
    await this.start(this.#abilities);
    return `added the flags ${missing} to notify-keyspace-events on ${label}`;
  }

  /** Why events and counters alone cannot be trusted, if so. */
  get #rescanReason(): string | undefined {
    if (!this.#abilities.subscribed) return 'subscribing to keyspace events is denied';
    if (this.#flags === undefined) return 'CONFIG is denied, so keyspace notifications cannot be checked';
    if (this.#missing !== '') return 'keyspace notifications are off';
    if (!this.#counters) return 'INFO is denied, so a swap cannot be seen';
    return this.#isReplica && !this.#abilities.tracking ? "a replica's full resync cannot be seen" : undefined;
  }

  get needsRescans(): boolean {
    return this.#rescanReason !== undefined;
  }

  /** The mode in use, unless it is the best one. */
  get mode(): string | undefined {
    const limits = [
      this.#rescanReason && `${this.#rescanReason}; using a paced rescan`,
      !this.needsRescans &&
        !this.#abilities.tracking &&
        'client tracking is not available; polling for flushes twice a second',
      !this.#connection.scripting && 'EVAL is denied; using slower pipelined reads',
    ];
    return limits.filter(Boolean).join('; ') || undefined;
  }
}
