// The seam between the tables and wherever rows come from: switches, files, bundles or recordings.
import type { Change, StreamItem } from '../model/change.js';
import type { DatabaseRef } from '../model/database-ref.js';
import type { FieldChoice } from '../model/field-filter.js';
import type { OidNames } from '../model/names/oid-names.js';
import type { Row } from '../model/row.js';
import type { Scope } from '../model/scope.js';
import { mention } from '../model/secrets.js';
import type { Selection, Selector } from '../model/selector.js';
import { InputError, type SwssError } from '../support/errors.js';
import { quoted } from '../support/wording.js';
import type { Knowledge } from './knowledge.js';
import type { Channels } from './pubsub/channels.js';
import type { StoreWriter } from './write/store-writer.js';

/** Hears a sentence for the user, whose options are not yet spelled. */
export type Notice = (text: string) => void;

/** Hears of a part of the scope that had to be left out. `error` is set when that may hide rows. */
export type LeftOut = (text: string, error?: SwssError) => void;

/** One database, live or from a file. */
export interface Store {
  readonly ref: DatabaseRef;
  /** Pages of the Redis keys of the selected hashes. Each comes once, and a page may be empty. */
  keys(selector: Selector): AsyncIterable<readonly string[]>;
  /**
   * The selected rows as SETs, in batches and in no order. Each comes once. Of the other keys that are
   * named exactly, a string is listed and any other type is an error.
   */
  list(selector: Selector, options?: { readonly withTtl?: boolean }): AsyncIterable<readonly Change[]>;
  /** One hash, or undefined if the key holds none. */
  get(redisKey: string): Promise<Row | undefined>;
  /** For each selected table that has any, how many rows wait for their consumer. */
  pending(selector: Selector): Promise<Map<string, number>>;
  /** `filter` is what the user says was left out when the rows were saved. */
  knowledge(filter?: FieldChoice): Knowledge;
  /** A replay's own names, which need no look-up. */
  readonly names?: OidNames;
}

export interface ServerStore extends Store {
  readonly writer: StoreWriter;
  readonly channels: Channels;
  /** The same for all the databases of one server. */
  readonly instance: object;
}

export interface SavedStore extends Store {
  /** What says which database it is: its own `content`, or else the file's name or the user. */
  readonly namedBy: 'content' | 'others' | undefined;
  /** The same rows, as those of another database. */
  as(ref: DatabaseRef): SavedStore;
}

/** What a reader is after. A file may skip whatever cannot bear on it. */
export interface Interest {
  readonly selection: Selection;
  readonly names?: boolean;
  /** Only the requests that failed. */
  readonly failures?: boolean;
  /** The changes may lack all fields but those that these names or globs mean. */
  readonly fields?: readonly string[];
  /** Only the rows that mention this text are wanted. */
  readonly mention?: string;
}

export interface FollowOptions {
  /** Begin with the rows that exist. */
  readonly initial: boolean;
  /** Also report writes that changed nothing. */
  readonly unchanged: boolean;
  /** Count the placeholder as a field. */
  readonly raw: boolean;
  /** What to do if keyspace notifications are off at the start: fail, turn them on, or rescan. */
  readonly notifications: 'require' | 'enable' | 'optional';
  readonly notice: Notice;
  readonly leftOut: LeftOut;
}

/** What one row may have been at a moment. */
export interface RowAtMoment {
  /** Only tells which row is meant. */
  readonly name: Change;
  /** It was one of these: no row, a row with at least the fields that were asked for, or a row with any fields. */
  readonly states: readonly (undefined | Row | 'unknown')[];
}

/** The selected rows at one moment of each server. */
export interface Moment {
  /** The items that were waiting for `next`, which will not give them. */
  readonly items: readonly StreamItem[];
  /** Every other row was as the stream has it after `items`. */
  readonly rows: readonly RowAtMoment[];
}

/** The changes of any number of stores as one ordered timeline. */
export interface Feed {
  /** The next items, or undefined once the feed has ended. A live feed gives none after `patienceMs`. */
  next(patienceMs?: number): Promise<readonly StreamItem[] | undefined>;
  /** Resolves once no later write can be missed. */
  subscribed(): Promise<void>;
  /**
   * Ends the feed after what is pending, and says whether that was everything written until now.
   * A listing or a reconnection gets `patienceMs`. With `cutsListing`, a first listing gets none, and does not count.
   */
  finish(patienceMs: number, options?: { readonly cutsListing?: boolean }): Promise<boolean>;
  /** Ends the feed at once. */
  close(): void;
  /** The stores that have been reached so far. */
  readonly stores: readonly Store[];
  /** Whether any store has ever been followed. */
  readonly started: boolean;
  /** How many selected rows are known to exist. Undefined for a recording, unless it has ended with none. */
  readonly rowCount: number | undefined;
  /** Whether a switch has failed in a way that retrying cannot cure. */
  readonly abandoned: boolean;
  /** Whether a switch was given up, or never listed. */
  readonly missedSome: boolean;
}

export interface LiveFeed extends Feed {
  /** Resolves once everything written before the call is waiting for `next`, or the feed has ended. It waits through resyncs and reconnections. */
  catchUp(): Promise<void>;
  /** For when a selector's `matches` has changed its mind. Rows that come to match, or cease to, are a resync with no GAP. */
  relist(): void;
  /** Not while `next` is waiting. Undefined if no moment can be vouched for just now. */
  moment(storedFields: readonly string[]): Promise<Moment | undefined>;
}

interface SourceOf<Kind extends Store> {
  /** The `host` of each switch's rows and markers. One that is not behind SSH, or a file, has none. */
  readonly hosts: readonly (string | undefined)[];
  /** The names that a scope may hold. */
  choices(part: keyof Scope): Promise<readonly string[]>;
  stores(scope: Scope, leftOut: LeftOut): Promise<Kind[]>;
  close(): Promise<void>;
}

export interface LiveSource extends SourceOf<ServerStore> {
  readonly kind: 'live';
  follow(
    scope: Scope,
    selectorOf: (store: Store) => Selector | Promise<Selector>,
    options: FollowOptions,
  ): LiveFeed;
  /** Closes the connections that no feed uses, until they are next needed. */
  rest(): Promise<void>;
}

/** With no database in the scope, all that the files hold are meant. */
export interface FileSource extends SourceOf<SavedStore> {
  readonly kind: 'files';
  /** The same files. Its stores are exact for the interest, and hold at least a sample of the other rows. */
  about(interest: Interest): FileSource;
  /** Follows the rows of its interest. */
  follow(scope: Scope, options: FollowOptions): Feed;
  /** An empty store for a database that the files lack, unless that shows nothing about it. */
  standIn(ref: DatabaseRef, filter: FieldChoice): Promise<Store | undefined>;
  /** Whether they hold a recording, or tuples with times. */
  hasTimes(): Promise<boolean>;
  /** Where else the files have rows, if only a part of them was read. */
  readonly otherPart: string | undefined;
}

export type Source = LiveSource | FileSource;

export function wrongType(redisKey: string, type: string, ref: DatabaseRef): InputError {
  return new InputError(
    `${quoted(mention(redisKey, ref.separator))} in ${ref.db} is a Redis ${type}, not a row`,
  );
}

export function isServer(store: Store): store is ServerStore {
  return 'writer' in store;
}
