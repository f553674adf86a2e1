import { setMaxListeners } from 'node:events';
import { parseChoice, type Scope } from '../model/scope.js';
import { InputError } from '../support/errors.js';
import { option, spellOptions } from '../support/option-names.js';
import { Database, Databases } from '../swss/databases.js';
import type { Notice, Source } from '../swss/source.js';
import { LiveStore } from './live/live-store.js';
import { Switches } from './live/switches.js';
import type { Prompts, SavedOptions, SwitchesOptions } from './options.js';

export interface OpenOptions extends SwitchesOptions, SavedOptions {
  /** Names in any case, with `_DB` optional, or ids, or `all`. CONFIG_DB by default. */
  readonly db?: string | number | readonly (string | number)[];
  /** `asic0`, `dpu0`, ..., or `all`. By default the host's own databases. */
  readonly namespace?: string | readonly string[];
  /** Hears of what was left out, of lost connections, and of slower modes. */
  readonly onNotice?: (message: string) => void;
}

export interface ConnectOptions extends OpenOptions {
  readonly db?: string | number;
  readonly namespace?: string;
  readonly ssh?: string;
}

/** @internal What only a program with a terminal can supply. */
export interface Surroundings {
  readonly notice: Notice;
  readonly prompts: Prompts;
  readonly stdin: () => AsyncIterable<Uint8Array>;
  /** For a side of a diff. By default a file keeps the database that it says. */
  readonly placement: { readonly overrules: boolean; readonly hasServer: boolean };
  /** Hears the size of each part of a file that has been read, and undefined before rows are handed out. */
  readonly onProgress: (bytes: number | undefined) => void;
}

/** @internal Touches nothing yet. `signal` stays in force. */
export async function openSource(
  options: OpenOptions,
  { prompts, ...surroundings }: Pick<Surroundings, 'prompts' | 'notice'> & Partial<Surroundings>,
): Promise<Source> {
  const firstGiven = (...names: (keyof OpenOptions)[]) => names.find((name) => options[name] !== undefined);
  if (options.from === undefined) {
    const window = firstGiven('since', 'until');
    if (window) throw new InputError(`${option(window)} needs a recording; give ${option('from')}`);
    return Switches.create(options, prompts);
  }
  const address = firstGiven('socket', 'url', 'ssh');
  if (address) throw new InputError(`give ${option('from')} or ${option(address)}, not both`);
  const { openFiles } = await import('./files/source.js');
  const { placement = { overrules: false, hasServer: false } } = surroundings;
  return openFiles([options.from].flat(), scopeOf(options), { ...options, ...surroundings, ...placement });
}

function scopeOf({ db, namespace }: Pick<OpenOptions, 'db' | 'namespace'>): Scope {
  return { databases: parseChoice(db), namespaces: parseChoice(namespace) };
}

/** Runs `reach` under the caller's signal, which has no effect afterwards. */
async function opening<Opened extends Databases>(
  Kind: new (source: Source, scope: Scope, notice: Notice) => Opened,
  options: OpenOptions,
  reach: (opened: Opened) => Promise<void>,
): Promise<Opened> {
  const { signal, onNotice } = options;
  signal?.throwIfAborted();
  const connecting = new AbortController();
  // Each database listens while it connects.
  setMaxListeners(0, connecting.signal);
  const giveUp = (): void => connecting.abort(signal?.reason);
  const notice = (text: string): void => onNotice?.(spellOptions(text));
  const scope = scopeOf(options);
  const prompts = [options.ssh].flat().length > 1 ? 'in-turn' : 'allowed';
  const opened = new Kind(
    await openSource({ ...options, signal: connecting.signal }, { prompts, notice }),
    scope,
    notice,
  );
  signal?.addEventListener('abort', giveUp);
  try {
    signal?.throwIfAborted();
    await reach(opened);
    return opened;
  } catch (error) {
    await opened.close();
    throw error;
  } finally {
    signal?.removeEventListener('abort', giveUp);
  }
}

/** Connects to one database. With no address, uses the switch's own database_config.json, else 127.0.0.1:6379. */
export function connect(options: ConnectOptions = {}): Promise<Database> {
  return opening(Database, options, async (database) => {
    const store = await database.onlyStore('connect');
    database.ref = store.ref;
    if (store instanceof LiveStore) await store.keyspace();
  });
}

/** Opens any number of databases on any number of switches, or in files. Each is reached when it is first used. */
export function open(options: OpenOptions = {}): Promise<Databases> {
  return opening(Databases, options, async () => {});
}
