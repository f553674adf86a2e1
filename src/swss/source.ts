// The seam between the tables and wherever rows come from: switches, files, bundles or recordings.
import type { Change, StreamItem } from '../model/change.js';
import type { DatabaseRef } from '../model/database-ref.js';
import type { Row } from '../model/row.js';
import type { Scope } from '../model/scope.js';
import { mention } from '../model/secrets.js';
import type { Selector } from '../model/selector.js';
import { InputError, type SwssError } from '../support/errors.js';
import { quoted } from '../support/wording.js';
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
  /** Only a live database has these. */
  readonly writer?: StoreWriter;
  readonly channels?: Channels;
  /** Where to look for the names of OIDs, if this holds only some of the rows. */
  readonly naming?: Store;
  /** The same for all the databases of one server. */
  readonly instance?: object;
}

export interface RowListener {
  /** A row has been written or deleted. Getting its fields has a cost. */
  learn(ref: DatabaseRef, redisKey: string, row: () => Row | undefined): void;
  /** A database has begun anew. */
  forget(ref: DatabaseRef): void;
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
  /** A saved source tells this of every row, and has it name the changes that it hands out. */
  readonly recordedNames?: RowListener & { named(change: Change): Change };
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
   * Live only. Resolves once everything written before the call is waiting for `next`, or the feed has
   * ended. It waits through resyncs and reconnections.
   */
  catchUp?(): Promise<void>;
  /**
   * Live only, for when a selector's `matches` has changed its mind. Lists again with no GAP. Rows that now
   * match come as a resync, and rows that exist but no longer match are forgotten without a DEL.
   */
  relist?(): void;
  /** Live only, and not while `next` is waiting. Undefined if no moment can be vouched for just now. */
  moment?(storedFields: readonly string[]): Promise<Moment | undefined>;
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

/** Switches, or files. */
export interface Source {
  /** The `host` of each switch's rows and markers. One that is not behind SSH, or a file, has none. */
  readonly hosts: readonly (string | undefined)[];
  /** Whether rows have a past of their own, and so end, rather than coming from a server. */
  readonly isSaved: boolean;
  /** Whether rows may come from several databases although the scope does not say so, as in a recording. */
  readonly spansDatabases?: boolean;
  /** Reads the files, which makes `spansDatabases` exact. Gives the scope with `all` where they hold several. */
  survey?(): Promise<Scope>;
  /** The names that a scope may hold. */
  choices(part: keyof Scope): Promise<readonly string[]>;
  stores(scope: Scope, leftOut: LeftOut): Promise<Store[]>;
  follow(
    scope: Scope,
    selectorOf: (store: Store) => Selector | Promise<Selector>,
    options: FollowOptions,
  ): Feed;
  /** Closes the connections that no feed uses, until they are next needed. */
  rest(): Promise<void>;
  close(): Promise<void>;
}

export function wrongType(redisKey: string, type: string, ref: DatabaseRef): InputError {
  return new InputError(
    `${quoted(mention(redisKey, ref.separator))} in ${ref.db} is a Redis ${type}, not a row`,
  );
}
