import { joinKey, type RowName, splitKey } from './key.js';
import type { Row } from './row.js';

/** One database of one switch. Changes from the same database share the same object. */
export interface Place {
  readonly db: string;
  readonly id: number;
  readonly separator: string;
  /** Absent for the host's own databases. */
  readonly namespace?: string;
  readonly host?: string;
}

export type Cause = 'initial' | 'event' | 'resync';

/** A tuple with its fields still as stored: a SET when `row` is there, else a DEL. */
export interface Change extends RowName {
  readonly place: Place;
  readonly row: Row | undefined;
  readonly prev: Row | undefined;
  /** When it was received, in milliseconds since the epoch. */
  readonly time: number | undefined;
  readonly cause: Cause | undefined;
  readonly ttlMs?: number;
}

export interface Marker {
  readonly marker: 'SYNCED' | 'GAP';
  readonly host: string | undefined;
}

export type StreamItem = Change | Marker;

export function isMarker(item: StreamItem): item is Marker {
  return 'marker' in item;
}

export function changeOf(
  place: Place,
  redisKey: string,
  row: Row | undefined,
  prev?: Row,
  time?: number,
  cause?: Cause,
): Change {
  const { table, key } = splitKey(redisKey, place.separator);
  return { place, table, key, row, prev, time, cause };
}

export function redisKeyOf({ table, key, place }: Change): string {
  return joinKey(table, key, place.separator);
}

/** Tells rows apart across databases, namespaces and switches. */
export function identityOf(change: Change): string {
  return `${placeLabel(change.place)}\n${redisKeyOf(change)}`;
}

/** `leaf1 asic0 CONFIG_DB`, without the parts that do not apply. */
export function placeLabel({ host, namespace, db }: Place): string {
  return `${host ? `${host} ` : ''}${namespace ? `${namespace} ` : ''}${db}`;
}
