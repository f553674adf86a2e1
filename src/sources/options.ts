// What a caller says about a source. Apart from the code, so that the library's types need none of Node's.
import type { Tuple } from '../model/tuple/tuple.js';

/** The contents of PEM files. */
export interface TlsMaterial {
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
}

export interface SwitchOptions {
  /** A Unix socket. */
  readonly socket?: string;
  /** `redis://`, `rediss://` or `unix://`. */
  readonly url?: string;
  /** A database_config.json or database_global.json. By default the switch's own, if there is one. */
  readonly dbConfig?: string;
  /** `[USER@]HOST`. Addresses and `dbConfig` are then as seen from that host. */
  readonly ssh?: string;
  /** Overrides the database's separator. */
  readonly separator?: string;
  /** An ACL user, unless the URL names one. */
  readonly user?: string;
  /** Used unless the URL holds one. */
  readonly password?: string;
  /** The contents of PEM files, for `rediss://`. */
  readonly tls?: TlsMaterial;
  /** Gives up connecting. */
  readonly signal?: AbortSignal;
}

export interface SwitchesOptions extends Omit<SwitchOptions, 'ssh'> {
  /** `[USER@]HOST`, or several. Addresses and `dbConfig` are then as seen from each host. */
  readonly ssh?: string | readonly string[];
}

/** Whether ssh may ask the user questions, and whether logins must then take turns. */
export type Prompts = 'allowed' | 'in-turn' | 'never';

export interface InputOptions {
  /** What `-` reads. */
  readonly stdin?: () => AsyncIterable<Uint8Array | string>;
  readonly signal?: AbortSignal;
  /** @internal Whether that is a regular file. */
  readonly isStdinFile?: boolean;
  /** @internal */
  readonly separator?: string;
  /** @internal Hears of each part of a file that has been read. */
  readonly onBytes?: (count: number) => void;
}

export interface SavedOptions {
  /** Files, folders, techsupport bundles or recordings to read in place of a server. */
  readonly from?: string | readonly string[];
  /** With `from`: the start of a window of a recording, such as `2027-01-04T11:40:24`. */
  readonly since?: string;
  /** With `from`: the end of that window, which is included. */
  readonly until?: string;
}

/** A path, `-` for `stdin`, or tuples such as `diff` gives. */
export type Loadable = string | Iterable<Tuple> | AsyncIterable<Tuple>;

export type LoadInputOptions = InputOptions & Pick<SavedOptions, 'since' | 'until'>;

/** @internal What messages call an input. */
export function inputName(input: Loadable): string {
  return typeof input !== 'string' ? 'the tuples' : input === '-' ? 'standard input' : input;
}
