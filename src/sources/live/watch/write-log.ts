// Rows are read at different times, so together they may show a state that never was. For a moment in
// the middle of a log, a key without events is as known, and any other has a few possible states.
import { changeOf } from '../../../model/change.js';
import { type PackedRow, type Row, sameRow, unpackRow } from '../../../model/row.js';
import { obtain } from '../../../support/collections.js';
import type { RowAtMoment } from '../../../swss/source.js';
import { EVENT, REMOVED, WRITTEN } from './decide.js';
import { isMarked, type MirroredDatabase, type MirroredKey, type MirrorListener } from './mirror.js';
import type { Snapshot } from './watched-server.js';

interface KeyHistory {
  /** The row when the log began, unless the key was waiting to be read. */
  readonly before: { readonly known: PackedRow | undefined } | undefined;
  existedThroughout: boolean;
  writes: number;
  /** Whether a write may have come before the moment. */
  matters: boolean;
}

const unpacked = (known: PackedRow | undefined): Row | undefined => (known ? unpackRow(known) : undefined);

function statesOf(history: KeyHistory, after: PackedRow | undefined): RowAtMoment['states'] {
  const { before, writes, matters, existedThroughout } = history;
  if (before && !matters) return [unpacked(before.known)];
  if (before && writes === 1) return [unpacked(before.known), unpacked(after)];
  return existedThroughout ? ['unknown'] : ['unknown', undefined];
}

/** The writes to the selected keys around one moment. */
export class WriteLog implements MirrorListener {
  /** Set once the events of all writes before the moment have come. */
  isPastMoment = false;
  readonly #histories = new Map<MirroredDatabase, Map<string, KeyHistory>>();

  #historyOf(key: MirroredKey): KeyHistory {
    const histories = obtain(this.#histories, key.database, () => new Map<string, KeyHistory>());
    return obtain(histories, key.redisKey, () => {
      const marks = key.flags | key.taken;
      return {
        before: isMarked(key) ? undefined : { known: key.known },
        existedThroughout: !(marks & REMOVED) && Boolean(key.known || marks & WRITTEN),
        writes: 0,
        matters: false,
      };
    });
  }

  event(key: MirroredKey, marks: number): void {
    const history = this.#historyOf(key);
    history.writes++;
    history.matters ||= !this.isPastMoment;
    if (!(marks & WRITTEN)) history.existedThroughout = false;
  }

  read(key: MirroredKey, row: Row | undefined): void {
    const history = this.#historyOf(key);
    if (!row) history.existedThroughout = false;
    if (key.taken & EVENT || sameRow(unpacked(key.known), row)) return;
    // A rescan found a change, which any number of writes may have made.
    history.writes = Infinity;
    history.matters = true;
  }

  writtenKeys(database: MirroredDatabase): string[] {
    return [...(this.#histories.get(database) ?? [])].flatMap(([key, { writes }]) => (writes > 0 ? [key] : []));
  }

  /** The states of the written keys, other than those of a snapshot that was taken at the moment. */
  rowsBeside(databases: readonly MirroredDatabase[], snapshot: Snapshot | undefined): RowAtMoment[] {
    const rows: RowAtMoment[] = [];
    for (const database of databases) {
      for (const [redisKey, history] of this.#histories.get(database) ?? []) {
        if (history.writes === 0 || snapshot?.[database.index].has(redisKey)) continue;
        const states = statesOf(history, database.keys.get(redisKey)?.known);
        rows.push({ name: changeOf(database.ref, redisKey, undefined), states });
      }
    }
    return rows;
  }
}
