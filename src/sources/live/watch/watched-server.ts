// All that a session asks of a server.
import type { DatabaseRef } from '../../../model/database-ref.js';
import type { Row } from '../../../model/row.js';
import type { Selector } from '../../../model/selector.js';
import type { ServerError } from '../../../support/errors.js';

/** The selected part of one database. */
export interface WatchedDatabase {
  readonly ref: DatabaseRef;
  readonly selector: Selector;
}

/** What a key holds: a hash, a string that was named exactly, or no row. */
export type Content = Row | { readonly string: Row } | undefined;

/**
 * - `resync`: rows changed, or may have, with no event.
 * - `doubt`: the settings were touched, and notifications might have been off for a moment.
 */
export type Finding = { readonly kind: 'resync'; readonly reason: string } | { readonly kind: 'doubt' };

export interface ServerListener {
  event(databaseId: number, redisKey: string, event: string): void;
  /** Redis does not say which database. */
  flushed(): void;
  failed(error: ServerError): void;
}

/** Some keys of one database, or without `keys`, all that are selected. */
export interface SnapshotPart extends WatchedDatabase {
  readonly keys?: readonly string[];
}

/** For each part, the row of each key that was read, or undefined if it held none. */
export type Snapshot = Map<string, Row | undefined>[];

export interface WatchedServer {
  /** How many reads should be under way at once. */
  readonly readWindow: number;
  /** How many keys one read should take. */
  readonly batchSize: number;
  /** Whether events are waiting in the server for us. */
  readonly isBehind: boolean;
  /** Whether rows can change with neither an event nor a finding. */
  readonly needsRescans: boolean;
  /** The server's time in reading commands until the last check. */
  readonly readingMs: number;
  /** The mode in use, unless it is the best one. */
  readonly mode: string | undefined;
  /** Subscribes. Once it resolves, every write gives an event or a finding. */
  start(databases: readonly WatchedDatabase[], listener: ServerListener): Promise<void>;
  subscribe(database: WatchedDatabase): Promise<void>;
  unsubscribe(database: WatchedDatabase): Promise<void>;
  /** Pages of the selected keys. A page may be empty, and a key may come twice. */
  keys(database: WatchedDatabase): AsyncIterable<readonly string[]>;
  read(database: WatchedDatabase, keys: readonly string[]): Promise<Content[]>;
  /** Reads some fields of many rows in one step. Undefined if that is denied or would take long. */
  snapshot(parts: readonly SnapshotPart[], fields: readonly string[]): Promise<Snapshot | undefined>;
  /** Resolves once the events of all earlier writes have been delivered. */
  catchUp(): Promise<void>;
  /** Looks for what events never report. */
  check(): Promise<Finding | undefined>;
  stopListening(): void;
  close(): void;
}
