import { HOST_NAMESPACE } from '../../model/catalog.js';
import { refLabel } from '../../model/database-ref.js';
import type { Scope } from '../../model/scope.js';
import type { Selector } from '../../model/selector.js';
import { obtain } from '../../support/collections.js';
import { InputError } from '../../support/errors.js';
import { sortNaturally } from '../../support/natural-order.js';
import type { Feed, FollowOptions, LeftOut, Notice, Source, Store } from '../../swss/source.js';
import type { InputOptions, SavedOptions } from '../options.js';
import { type Bundle, chooseDumps, readDump } from './bytes/bundle.js';
import type { InputFile } from './bytes/file.js';
import { type Contents, readContents } from './contents.js';
import { inScope, lacking } from './origins.js';
import { Replay } from './recording/replay.js';
import { parseWindow, type Window } from './recording/stamp.js';
import { intoSeries, merged, readSeries } from './recording/timeline.js';
import { type Playback, SavedFeed } from './saved-feed.js';

export interface SavedSourceOptions extends SavedOptions, InputOptions {
  readonly notice: Notice;
  readonly onProgress?: (bytes: number | undefined) => void;
}

/** Files, techsupport bundles and recordings in place of a server. Each is read when it is first needed. */
export class SavedSource implements Source {
  readonly hosts = [undefined];
  readonly isSaved = true;
  spansDatabases: boolean;
  readonly #paths: readonly string[];
  readonly #name: string;
  readonly #scope: Scope;
  readonly #options: SavedSourceOptions;
  readonly #window: Window | undefined;
  readonly #closing = new AbortController();
  readonly #dumps = new Map<InputFile, Promise<Store>>();
  #contents: Promise<Contents> | undefined;
  #end: Promise<{ replay: Replay; broken: Parameters<LeftOut>[] }> | undefined;

  /** `scope` also says which database a file belongs to, if the file does not. */
  constructor(paths: readonly string[], scope: Scope, options: SavedSourceOptions) {
    const { signal, onProgress } = options;

    this.#paths = paths;
    this.#name = paths.length > 1 ? 'the input' : paths[0] === '-' ? 'standard input' : paths[0];
    this.#scope = scope;
    this.#window = parseWindow(options);
    this.#options = {
      ...options,
      signal: signal ? AbortSignal.any([signal, this.#closing.signal]) : this.#closing.signal,
      onBytes: onProgress,
    };
    this.spansDatabases = scope.databases === undefined;
  }

  #read(): Promise<Contents> {
    return (this.#contents ??= readContents(this.#paths, this.#scope, this.#options));
  }

  /** A new replay that holds the rows of the documents, and what follows them in time. */
  #rewind(
    contents: Contents,
    bundles: readonly Bundle[],
    leftOut: LeftOut,
  ): Pick<Playback, 'replay' | 'timeline'> {
    const { documents, tuples, recordings, open } = contents;
    const { notice, separator } = this.#options;
    const replay = new Replay(this.#window, separator);
    for (const { input, origin } of documents) {
      for (const section of input.sections.length > 0 ? input.sections : [input.section({})])
        replay.begin(section, {
          db: section.db ?? origin.db,
          namespace: section.namespace ?? origin.namespace,
        });
    }
    const timelines = [
      ...tuples.map((read) => read()),
      ...intoSeries(recordings).map((files) => readSeries(files, { notice, open })),
      ...bundles.flatMap((bundle) =>
        intoSeries(bundle.recordings).map((files) => readSeries(files, { notice, leftOut })),
      ),
    ];
    return { replay, timeline: timelines.length > 0 ? merged(timelines) : undefined };
  }

  /** A bundle's rows are those of its dumps, unless a moment of its recordings is asked for. */
  #isDumped({ dumps }: Bundle): boolean {
    return dumps.length > 0 && !this.#window;
  }

  async #replayAll(contents: Contents): Promise<{ replay: Replay; broken: Parameters<LeftOut>[] }> {
    const broken: Parameters<LeftOut>[] = [];
    const recorded = contents.bundles.filter((bundle) => !this.#isDumped(bundle));
    const { replay, timeline } = this.#rewind(contents, recorded, (...failure) => broken.push(failure));
    if (timeline) await replay.run(timeline);
    replay.end(this.#name);
    return { replay, broken };
  }

  async #dumpedStores(bundles: readonly Bundle[], scope: Scope, missed: InputError[]): Promise<Store[]> {
    const read = async (file: InputFile): Promise<Store> => {
      const input = await readDump(file, { ...this.#options, repeats: 'last-wins' });
      return new Replay(undefined, this.#options.separator).begin(
        input.sections[0] ?? input.section({}),
        input.named,
      );
    };
    const stores: Store[] = [];
    for (const { files, missing } of bundles.map((bundle) => chooseDumps(bundle, scope))) {
      missed.push(...missing);
      for (const file of files) {
        try {
          stores.push(await obtain(this.#dumps, file, () => read(file)));
        } catch (error) {
          if (!(error instanceof InputError)) throw error;
          missed.push(error);
        }
      }
    }
    return stores;
  }

  /** What is missing is an error if nothing else was asked for, and otherwise costs only itself. */
  #settle(stores: Store[], missed: readonly InputError[], leftOut: LeftOut): Store[] {
    if (stores.length === 0 && missed.length > 0) throw missed[0];
    for (const error of missed) leftOut(`${error.text}; skipping it`, error);
    const labels = stores.map(({ ref }) => refLabel(ref));
    const twice = labels.find((label, i) => labels.indexOf(label) !== i);
    if (twice) throw new InputError(`more than one input holds ${twice}; read one, or compare them with diff`);
    return sortNaturally(stores, ({ ref }) => `${ref.host ?? ''} ${ref.namespace ?? ''} ${ref.id}`);
  }

  #lacking({ stores }: Replay, scope: Scope, { bundles }: Contents): InputError[] {
    return stores.length === 0
      ? []
      : lacking(
          bundles.length > 0 ? `the recorded part of ${this.#name}` : this.#name,
          scope,
          stores.map(({ ref }) => ref),
        );
  }

  #replayed({ stores }: Replay, scope: Scope): Store[] {
    return stores.filter(
      ({ ref, isUsed }) => inScope(ref, scope) && (isUsed || typeof scope.databases === 'object'),
    );
  }

  async stores(scope: Scope, leftOut: LeftOut): Promise<Store[]> {
    const contents = await this.#read();
    const { replay, broken } = await (this.#end ??= this.#replayAll(contents));
    for (const failure of broken) leftOut(...failure);
    const dumped = contents.bundles.filter((bundle) => this.#isDumped(bundle));
    const missed = dumped.length > 0 ? [] : this.#lacking(replay, scope, contents);
    const stores = [...this.#replayed(replay, scope), ...(await this.#dumpedStores(dumped, scope, missed))];
    this.#options.onProgress?.(undefined);
    return this.#settle(stores, missed, leftOut);
  }

  async survey(): Promise<Scope> {
    const { databases, namespaces } = this.#scope;
    const stores = await this.stores(this.#scope, () => {});
    const spanned = (part: 'db' | 'namespace') =>
      new Set(stores.map(({ ref }) => ref[part])).size > 1 ? 'all' : undefined;
    this.spansDatabases = stores.length > 1;
    return { databases: databases ?? spanned('db'), namespaces: namespaces ?? spanned('namespace') };
  }

  async choices(part: keyof Scope): Promise<readonly string[]> {
    const stores = await this.stores({ databases: 'all', namespaces: 'all' }, () => {});
    return [
      ...new Set(stores.map(({ ref }) => (part === 'databases' ? ref.db : (ref.namespace ?? HOST_NAMESPACE)))),
    ];
  }

  follow(scope: Scope, selectorOf: (store: Store) => Selector, options: FollowOptions): Feed {
    const open = async (): Promise<Playback> => {
      const contents = await this.#read();
      const unrecorded = contents.bundles.filter(({ recordings }) => recordings.length === 0);
      const { replay, timeline } = this.#rewind(contents, contents.bundles, options.leftOut);
      const end = (): void => {
        replay.end(this.#name);
        const missing = unrecorded.length > 0 ? [] : this.#lacking(replay, scope, contents);
        if (missing.length > 0 && this.#replayed(replay, scope).length === 0) throw missing[0];
        for (const { text } of missing) options.notice(text);
      };
      if (!timeline && this.#window) end();
      const missed: InputError[] = [];
      const stores = [
        ...this.#replayed(replay, scope),
        ...(await this.#dumpedStores(unrecorded, scope, missed)),
      ];
      return { stores: this.#settle(stores, missed, options.leftOut), replay, timeline, end };
    };
    return new SavedFeed(open, {
      ...options,
      scope,
      selectorOf,
      onItems: () => this.#options.onProgress?.(undefined),
    });
  }

  async rest(): Promise<void> {}

  async close(): Promise<void> {
    this.#closing.abort();
  }
}
