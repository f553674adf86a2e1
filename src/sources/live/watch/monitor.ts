import { reworded, ServerError } from '../../../support/errors.js';
import { option } from '../../../support/option-names.js';
import { shellWord } from '../../../support/wording.js';
import type { Connection } from '../redis/connection.js';
import { unlessDenied } from '../redis/failures.js';
import { addFlags, missingFlags, readFlags } from '../redis/notifications.js';

/**
 * - `resync`: rows changed, or may have, with no event.
 * - `rescan`: the settings were touched, and notifications might have been off for a moment.
 */
export type Finding = { readonly action: 'resync'; readonly reason: string } | { readonly action: 'rescan' };

export interface Abilities {
  /** Keyspace events could be subscribed to. */
  readonly subscribed: boolean;
  /** The server signals each flush. */
  readonly tracking: boolean;
}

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
  readonly wipes: number;
  readonly configs: number;
}

/** Looks for what keyspace events never report: flushes, swaps, and notifications being turned off. */
export class Monitor {
  readonly #connection: Connection;
  readonly #abilities: Abilities;
  #counters: Counters | undefined;
  #flags: string | undefined;
  #isReplica = false;

  constructor(connection: Connection, abilities: Abilities) {
    this.#connection = connection;
    this.#abilities = abilities;
  }

  /** Takes the first readings. Must come before the listing that they vouch for. */
  async start(): Promise<void> {
    this.#counters = await this.#readCounters();
    await this.#readSettings();
  }

  async check(): Promise<Finding | undefined> {
    const last = this.#counters;
    const wasRescanning = this.needsRescans;
    const now = await this.#readCounters();
    this.#counters = now;
    // Our own last INFO must have been counted. If not, the counters were reset and may hide anything.
    const reset = last && now && now.polls <= last.polls;
    const wiped = last && now && now.wipes !== last.wipes;
    const reconfigured = last && now && now.configs !== last.configs;
    if (reset || wiped || reconfigured || !last || !now || this.#flags === undefined)
      await this.#readSettings();
    if (reset) return { action: 'resync', reason: "the server's statistics were reset" };
    if (wiped)
      return { action: 'resync', reason: 'a command such as FLUSHDB or SWAPDB ran, which sends no events' };
    if (wasRescanning !== this.needsRescans)
      return { action: 'resync', reason: "the server's settings changed" };
    return reconfigured ? { action: 'rescan' } : undefined;
  }

  async #readSettings(): Promise<void> {
    const connection = this.#connection;
    // Before Redis 7, CONFIG GET counts as a CONFIG call. Each of ours goes with a LASTSAVE, which is
    // subtracted, so that watchers do not take each other's reads for changes.
    const [flags, replication] = await Promise.all([
      readFlags(connection),
      !this.#abilities.tracking && this.#counters && unlessDenied(connection.call('INFO', 'replication')),
      !this.#abilities.tracking && this.#counters && unlessDenied(connection.call('LASTSAVE')),
    ]);
    this.#flags = flags;
    this.#isReplica = String(replication).includes('role:slave');
  }

  async #readCounters(): Promise<Counters | undefined> {
    const stats = (await unlessDenied(this.#connection.call('INFO', 'commandstats')))?.toString();
    if (stats === undefined) return undefined;
    const calls = new Map(
      Array.from(stats.matchAll(/^cmdstat_(.+?):calls=(\d+)/gm), ([, name, n]) => [name, Number(n)]),
    );
    const sum = (...names: string[]): number =>
      names.reduce((total, name) => total + (calls.get(name) ?? 0), 0);
    const untracked = this.#abilities.tracking ? 0 : sum(...SILENT_WITHOUT_TRACKING);
    const oldStyleConfigs = calls.has('config') ? sum('config') - sum('lastsave') : 0;
    return {
      polls: sum('info'),
      wipes: sum('swapdb') + untracked,
      configs: sum('config|set', 'config|resetstat') + oldStyleConfigs,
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
    await this.start();
    return `added the flags ${missing} to notify-keyspace-events on ${label}`;
  }

  /** Why events and counters alone cannot be trusted, if so. */
  get #rescanReason(): string | undefined {
    if (!this.#abilities.subscribed) return 'subscribing to keyspace events is denied';
    if (this.#flags === undefined) return 'CONFIG is denied, so keyspace notifications cannot be checked';
    if (this.#missing !== '') return 'keyspace notifications are off';
    if (!this.#counters) return 'INFO is denied, so a swap cannot be seen';
    return this.#isReplica ? "a replica's full resync cannot be seen" : undefined;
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
