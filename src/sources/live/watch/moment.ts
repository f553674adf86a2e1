// Finds out what the selected rows of one server were at a single moment.
import { changeOf } from '../../../model/change.js';
import type { RowAtMoment } from '../../../swss/source.js';
import { MAX_SNAPSHOT_KEYS } from '../redis/snapshot.js';
import type { Mirror } from './mirror.js';
import type { Session } from './session.js';
import type { Snapshot, WatchedServer } from './watched-server.js';
import { WriteLog } from './write-log.js';

/**
 * Gives the rows that may have differed, at the moment, from what has been reported by the time of the
 * call. Undefined if changes may have been missed. Must be called once.
 */
export type Differences = () => RowAtMoment[] | undefined;

export class MomentFinder {
  readonly #mirror: Mirror;
  /** For each database, the keys that were written during earlier tries, the latest last. */
  readonly #restless: Set<string>[];
  #isTooLarge = false;

  constructor(mirror: Mirror) {
    this.#mirror = mirror;
    this.#restless = mirror.databases.map(() => new Set());
  }

  async find(session: Session, server: WatchedServer, fields: readonly string[]): Promise<Differences> {
    const { databases } = this.#mirror;
    const parts = databases.map(({ ref, selector }) => ({ ref, selector, keys: selector.exactKeys }));
    const whole = this.#isTooLarge ? undefined : await server.snapshot(parts, fields);
    this.#isTooLarge = !whole;
    if (!whole) return this.#mirror.primed ? this.#findByLog(session, server, fields) : () => undefined;
    return () => {
      for (const { keys, index } of databases)
        for (const redisKey of keys.keys())
          if (!whole[index].has(redisKey)) whole[index].set(redisKey, undefined);
      return this.#rowsOf(whole);
    };
  }

  /** Takes a snapshot of the keys that keep changing, and relies on events for the rest. */
  async #findByLog(session: Session, server: WatchedServer, fields: readonly string[]): Promise<Differences> {
    const mirror = this.#mirror;
    if (!session.isFollowingEvents) await session.catchUp();
    const log = new WriteLog();
    const { lapses } = session;
    const parts = mirror.databases.map((database) => {
      const keys = session.hearsEventsOf(database) ? this.#restless[database.index] : database.keys.keys();
      return { ...database, keys: [...keys].slice(-MAX_SNAPSHOT_KEYS / mirror.databases.length) };
    });
    mirror.listener = log;
    try {
      const snapshot = parts.some(({ keys }) => keys.length > 0)
        ? await server.snapshot(parts, fields)
        : undefined;
      const heard = server.catchUp().then(() => (log.isPastMoment = true));
      await Promise.all([heard, session.catchUp()]);
      // A second write may have come between a key's event and its read.
      if (mirror.databases.some((database) => log.writtenKeys(database).length > 0)) await session.hearAll();
      return () => {
        mirror.listener = undefined;
        this.#rememberWrittenKeys(log);
        if (session.lapses !== lapses) return undefined;
        return [...this.#rowsOf(snapshot ?? []), ...log.rowsBeside(mirror.databases, snapshot)];
      };
    } catch (error) {
      mirror.listener = undefined;
      throw error;
    }
  }

  #rememberWrittenKeys(log: WriteLog): void {
    for (const database of this.#mirror.databases) {
      const keys = [...this.#restless[database.index], ...log.writtenKeys(database)];
      this.#restless[database.index] = new Set(
        [...new Set(keys.reverse())].slice(0, MAX_SNAPSHOT_KEYS).reverse(),
      );
    }
  }

  #rowsOf(snapshot: Snapshot): RowAtMoment[] {
    return snapshot.flatMap((rows, i) =>
      Array.from(rows, ([redisKey, row]) => ({
        name: changeOf(this.#mirror.databases[i].ref, redisKey, undefined),
        states: [row],
      })),
    );
  }
}
