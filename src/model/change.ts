import { type DatabaseRef, refLabel } from './database-ref.js';
import { joinKey, type RowName, splitKey } from './key.js';
import type { Row } from './row.js';

export type Cause = 'initial' | 'event' | 'resync';

/** A tuple with its fields still as stored: a SET when `row` is there, else a DEL. */
export interface Change extends RowName {
  readonly ref: DatabaseRef;
  readonly row: Row | undefined;
  readonly prev: Row | undefined;
  /** When it was received or recorded, in milliseconds since the epoch. */
  readonly time: number | undefined;
  readonly cause: Cause | undefined;
  readonly ttlMs?: number;
  /** A recording's own time, which has no zone: `2021-12-18T06:17:54.793234`. `time` reads it as UTC. */
  readonly recordedTime?: string;
  /** `row` may lack some of the row's fields. */
  readonly partial?: true;
  /** @internal `prev` may have lacked some, although `row` does not. */
  readonly wasPartial?: true;
  /** Not a hash: `table` is the whole Redis key, and the row's one field is `value`. */
  readonly type?: 'string';
  /** The known names of the OIDs in the key and the fields. Filled in place: a copy would cost more than the look-up. */
  names?: ReadonlyMap<string, string>;
  /** The status of a recorded request that failed. The row did not change. */
  readonly error?: string;
  /** What failed, if it was no write. */
  readonly request?: 'read' | 'view';
  /** The row has come to meet the conditions of a filter, or has ceased to. */
  readonly crossing?: 'entered' | 'left';
  /** @internal A DEL of a row that still exists, and is no longer selected. */
  readonly isLetGo?: true;
  /** @internal Where `prev` has OIDs of another numbering: the fields that really differ, and its names. */
  readonly renumbered?: { readonly fields: readonly string[]; readonly prevNames: Change['names'] };
}

export type Timed = Pick<Change, 'time' | 'recordedTime'>;

export interface Marker extends Timed {
  readonly marker: 'SYNCED' | 'GAP';
  readonly host: string | undefined;
  /** The GAP with which a watch of these tables, as globs, goes on in a file that an earlier one began. */
  readonly start?: Pick<DatabaseRef, 'db' | 'namespace'> & { readonly tables: readonly string[] };
  /** The GAP with which a watch ends amid its first listing. It has the time of that listing. */
  readonly isCut?: true;
}

export type StreamItem = Change | Marker;

/** Items travel in batches, because an `await` for each would cost more than the work on it. */
export type Stream = AsyncIterable<readonly StreamItem[]>;

/** One step between a table and its reader, such as a filter. */
export interface Stage extends StageNeeds {
  (stream: Stream): Stream;
}

/** What a stage asks of its table. */
export interface StageNeeds {
  /** It looks at the names of OIDs. */
  readonly needsNames?: boolean;
  /** It keeps only the failed requests of a recording. */
  readonly needsFailures?: boolean;
  /** It keeps only rows that mention this text. */
  readonly needsMentionOf?: string;
  /** It looks at the fields that these names or globs mean. */
  readonly needsFields?: readonly string[];
}

export function through(stream: Stream, stages: readonly (Stage | false | undefined)[]): Stream {
  return stages.reduce((input, stage) => (stage ? stage(input) : input), stream);
}

export function isMarker(item: StreamItem): item is Marker {
  return 'marker' in item;
}

export function changeOf(
  ref: DatabaseRef,
  redisKey: string,
  row: Row | undefined,
  prev?: Row,
  time?: number,
  cause?: Cause,
): Change {
  const { table, key } = splitKey(redisKey, ref.separator);
  return { ref, table, key, row, prev, time, cause, names: undefined };
}

/** A change of a Redis string, whose rows are `['value', text]`. */
export function asStringChange(change: Change): Change {
  return { ...change, table: redisKeyOf(change), key: '', type: 'string' };
}

export function redisKeyOf({ table, key, ref }: Change): string {
  return joinKey(table, key, ref.separator);
}

/** Tells rows apart across databases, namespaces and switches. */
export function identityOf(change: Change): string {
  return `${refLabel(change.ref)}\n${redisKeyOf(change)}`;
}
