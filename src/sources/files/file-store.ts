import { DEFAULT_DATABASE } from '../../model/catalog.js';
import { type Change, changeOf, type Timed } from '../../model/change.js';
import type { DatabaseRef } from '../../model/database-ref.js';
import { deletion } from '../../model/edit.js';
import { type FieldChoice, FieldFilter } from '../../model/field-filter.js';
import { withoutListMark } from '../../model/fields.js';
import { splitKey } from '../../model/key.js';
import type { OidNames } from '../../model/names/oid-names.js';
import { isAsicDatabase } from '../../model/oid.js';
import { type Row, toMap, unpackRow } from '../../model/row.js';
import { findMask, hasSecretKeys } from '../../model/secrets.js';
import { HeldStore } from '../../swss/held-store.js';
import { EVERYTHING, type Knowledge } from '../../swss/knowledge.js';
import type { SavedStore } from '../../swss/source.js';
import { flatKey, type Input } from './json/input.js';
import { checkSeparator, type SeparatorCheck } from './origin.js';
import { FDB_KEY_START } from './recording/notifications.js';
import { FDB_TABLE } from './recording/warm-start.js';

/** The times, as they are shown, between which a recording or a log of tuples has entries. */
export interface Span {
  readonly first: Timed;
  last: Timed;
}

/** A database as files have it, with what they can vouch for. */
export class FileStore extends HeldStore implements SavedStore {
  namedBy: SavedStore['namedBy'];
  names: OidNames | undefined;
  /** The file of rows that it began with, which no restart takes away. */
  base: Input | undefined;
  /** The rows whose last operation was a delete. What comes for them next is the whole row. */
  deleted = new Set<string>();
  /** The rows that a log has lost sight of, or whose tuples were skipped. */
  letGo = new Set<string>();
  /** What the audience of a replay needs of each wide row. */
  readonly outlines = new Map<string, Row>();
  /** Whether the input has any row of it. */
  isUsed = false;
  isRecorded = false;
  /** Whether the recording began before any row did. */
  sawStart = false;
  /** Whether only the rows that were written in a window of time are left. */
  isWindowed = false;
  span: Span | undefined;
  separatorCheck: SeparatorCheck | undefined;

  as(ref: DatabaseRef): FileStore {
    const { base, separatorCheck, rows } = this;
    if (base?.hasWholeKeys && separatorCheck) checkSeparator(base.name, rows.keys(), ref, separatorCheck);
    if (ref === this.ref) return this;
    const { namedBy, names, isUsed, isRecorded, sawStart, isWindowed, span } = this;
    const moved = Object.assign(new FileStore(ref), {
      namedBy,
      names,
      base,
      isUsed,
      isRecorded,
      sawStart,
      isWindowed,
      span,
      separatorCheck,
    });
    const keepsKeys = base?.hasWholeKeys || ref.separator === this.ref.separator;
    const rejoin = (redisKey: string): string => {
      const { table, key } = splitKey(redisKey, this.ref.separator);
      return this.strings.has(redisKey) ? redisKey : flatKey(table, key, ref.separator);
    };
    moved.adopt(this, keepsKeys ? undefined : rejoin);
    for (const keys of ['deleted', 'letGo'] as const)
      moved[keys] = keepsKeys ? this[keys] : new Set(Array.from(this[keys], rejoin));
    return moved;
  }

  loseSightOf(redisKey: string): void {
    this.apply(deletion(redisKey));
    this.letGo.add(redisKey);
  }

  /** A change that no write made: from `prev` to the row as it is now, or if it is not `kept`, to none. */
  resync(redisKey: string, prev: Row | undefined, kept: boolean, { time, recordedTime }: Timed): Change {
    const row = kept ? this.rowAt(redisKey) : undefined;
    const partial = (row && this.partial.has(redisKey)) || undefined;
    return { ...changeOf(this.ref, redisKey, row, prev, time, 'resync'), recordedTime, partial };
  }

  /** A bundle drops the communities, and shows that it is scrubbed by its masks. */
  #isScrubbed(): boolean {
    if (this.base?.isScrubbed) return true;
    for (const [redisKey, row] of this.rows) if (findMask(redisKey, this.ref.separator, row)) return true;
    return false;
  }

  /** Whether a recording would have the row, if it existed. The ASIC makes most objects itself, and orchagent reads only some tables. */
  #recordedAll(): (redisKey: string) => boolean {
    if (!this.sawStart) return () => false;
    if (isAsicDatabase(this.ref))
      return (redisKey) => redisKey.endsWith('}') && !redisKey.startsWith(FDB_KEY_START);
    const tables = new Set([...this.rows.keys(), ...this.deleted].map(this.#tableOf));
    // A warm start leaves some of its rows in doubt.
    tables.delete(FDB_TABLE);
    return (redisKey) => tables.has(this.#tableOf(redisKey));
  }

  readonly #tableOf = (redisKey: string): string => splitKey(redisKey, this.ref.separator).table;

  /** `--field` leaves out the rows that have none of the fields, and only tuples can say that they were filtered. */
  isMadeBy(choice: FieldChoice): boolean {
    const filter = new FieldFilter(choice);
    const mayBeFiltered = this.partial.size === this.size || (!!choice.fields && !!this.base);
    if (!filter.isActive || !mayBeFiltered || this.base?.isOfBundle) return false;
    for (const row of this.rows.values()) if (filter.others(unpackRow(row)).length > 0) return false;
    return true;
  }

  #filtering(choice: FieldChoice): Pick<Knowledge, 'isFiltered' | 'shows'> & { readonly named?: FieldFilter } {
    const [wholeTables, partialTables, shown] = [new Set<string>(), new Set<string>(), new Set<string>()];
    for (const [redisKey, row] of this.partial.size > 0 ? this.rows : []) {
      const isPartial = this.partial.has(redisKey);
      (isPartial ? partialTables : wholeTables).add(this.#tableOf(redisKey));
      if (isPartial) for (const name of toMap(unpackRow(row)).keys()) shown.add(withoutListMark(name));
    }
    const named = this.isMadeBy(choice) ? new FieldFilter(choice) : undefined;
    const isPartialTable = (table: string): boolean =>
      !wholeTables.has(table) && (wholeTables.size === 0 || partialTables.has(table));
    return {
      named,
      isFiltered: (redisKey) => !!named || (partialTables.size > 0 && isPartialTable(this.#tableOf(redisKey))),
      shows: (name) => shown.has(withoutListMark(name)),
    };
  }

  override knowledge(choice: FieldChoice = {}): Knowledge {
    const { isRecorded, isWindowed } = this;
    const { named, isFiltered, shows } = isRecorded
      ? { ...EVERYTHING, named: undefined }
      : this.#filtering(choice);
    const isScrubbed = this.ref.db === DEFAULT_DATABASE && this.#isScrubbed();
    const hides = (redisKey: string): boolean => isScrubbed && hasSecretKeys(this.#tableOf(redisKey));
    const wouldHave =
      isRecorded && !this.base
        ? this.#recordedAll()
        : (redisKey: string) => !isFiltered(redisKey) || (!!named && !choice.fields);
    const isOutOfSight = (redisKey: string): boolean =>
      !this.has(redisKey) &&
      (isWindowed || this.letGo.has(redisKey) || !!this.base?.skips(this.#tableOf(redisKey)));
    return {
      isAbsent: (redisKey) =>
        this.deleted.has(redisKey) || (!isOutOfSight(redisKey) && !hides(redisKey) && wouldHave(redisKey)),
      lacks: (redisKey, name) =>
        !isOutOfSight(redisKey) &&
        (!!named?.accepts(name) || !!this.lacking.get(redisKey)?.has(withoutListMark(name))),
      isFiltered: (redisKey) => !isOutOfSight(redisKey) && isFiltered(redisKey),
      shows,
      hides,
      isRecorded,
    };
  }
}
