import type { Scope } from '../../model/scope.js';
import type { Tuples } from '../../model/tuple/read.js';
import { obtain } from '../../support/collections.js';
import type { Interest, LeftOut } from '../../swss/source.js';
import { inputName, type Loadable } from '../options.js';
import { type Bundle, readDump } from './bytes/bundle.js';
import type { InputFile } from './bytes/file.js';
import {
  type Contents,
  type FileOptions,
  hasRecordings,
  readContents,
  readingOf,
  type TupleFile,
} from './contents.js';
import type { FileStore } from './file-store.js';
import type { Input } from './json/input.js';
import { noteFailedRequests } from './json/read-input.js';
import { findMentioningRows } from './mentioning-rows.js';
import { fallbackOf, originOf } from './origin.js';
import type { Timeline } from './recording/operation.js';
import { Search } from './recording/search.js';
import { intoSeries, merged, readSeries, searchSeries, type SeriesOptions } from './recording/timeline.js';
import { TimeWindow } from './recording/window.js';
import { Replay, type ReplayOptions } from './replay.js';
import { acrossRestarts } from './restarted-watch.js';

export interface SavedSourceOptions extends FileOptions {
  /** Hears the size of each part of a file that has been read, and undefined before rows are handed out. */
  readonly onProgress?: (bytes: number | undefined) => void;
}

/** A replay that has been run to its end, and the parts of the input that were broken. */
export interface Replayed {
  readonly replay: Replay;
  readonly broken: readonly Parameters<LeftOut>[];
}

async function* withFallback(file: TupleFile): Tuples {
  const { input } = file;
  const { db, namespace } = input.fallback;
  for await (const batch of file.read())
    yield db === undefined && namespace === undefined
      ? batch
      : batch.map((tuple) =>
          'table' in tuple && tuple.db === undefined ? { ...tuple, ...originOf(tuple, input) } : tuple,
        );
}

/** Some files, bundles and recordings, and whatever has been read of them. Each is read when it is first needed. */
export class Inputs {
  readonly name: string;
  /** It also says which database a file belongs to, if the file does not. */
  readonly scope: Scope;
  readonly options: SavedSourceOptions;
  readonly window: TimeWindow;
  readonly #paths: readonly Loadable[];
  readonly #closing = new AbortController();
  readonly #dumps = new Map<InputFile, Promise<FileStore>>();
  #contents: Promise<Contents> | undefined;
  #whole: Promise<Replayed> | undefined;
  #hasSearched = false;

  constructor(paths: readonly Loadable[], scope: Scope, options: SavedSourceOptions) {
    const { signal, onProgress } = options;
    this.#paths = paths;
    this.name = paths.length > 1 ? 'the input' : inputName(paths[0]);
    this.scope = scope;
    this.window = new TimeWindow(options);
    this.options = {
      ...options,
      signal: AbortSignal.any([this.#closing.signal, signal ?? []].flat()),
      onBytes: onProgress,
    };
  }

  contents(): Promise<Contents> {
    return (this.#contents ??= readContents(this.#paths, this.scope, this.options));
  }

  /** A bundle's rows are those of its dumps, unless a moment of its recordings is asked for. */
  isDumped({ dumps, recordings }: Bundle): boolean {
    return dumps.length > 0 && (this.window.isOpen || recordings.length === 0);
  }

  searchFor(interest: Interest): Search {
    return new Search(interest, this.scope, this.options.separator);
  }

  /** A follower writes each tuple as it comes, and has nothing to take back. */
  tuplesOf(files: readonly Tuples[]): Tuples {
    const { name, window, options } = this;
    return options.follows ? merged(files) : acrossRestarts(files, { name, window, notice: options.notice });
  }

  /** What has an order in time, with the recordings of `bundles`. With an interest, lines that cannot bear on it are skipped. */
  timeline(
    contents: Contents,
    bundles: readonly Bundle[],
    leftOut: LeftOut,
    interest?: Interest,
  ): Timeline | undefined {
    if (contents.tuples.length === 0 && !hasRecordings(contents, bundles)) return undefined;
    return this.#searched(contents, bundles, leftOut, interest);
  }

  async *#searched(
    contents: Contents,
    bundles: readonly Bundle[],
    leftOut: LeftOut,
    interest?: Interest,
  ): Timeline {
    const { documents, tuples, recordings, canReadAgain, open } = contents;
    const timelineOf = (options: SeriesOptions, rows?: readonly string[]): Timeline => {
      const read = (files: readonly InputFile[], more: Partial<SeriesOptions>): Timeline => {
        const all = { ...options, failures: interest?.failures, ...more };
        return interest ? searchSeries(files, this.searchFor(interest), all, rows) : readSeries(files, all);
      };
      return merged([
        ...(tuples.length > 0 ? [this.tuplesOf(tuples.map(withFallback))] : []),
        ...intoSeries(recordings).map((files) => read(files, { open, leftOut: undefined })),
        ...bundles.flatMap((bundle) => intoSeries(bundle.recordings).map((files) => read(files, {}))),
      ]);
    };
    // A selection has a search of its own, and its hints need all its rows.
    const { tables, keys, match } = interest?.selection ?? {};
    const mention =
      !(tables ?? keys ?? match) && canReadAgain && documents.length + tuples.length === 0 && interest?.mention;
    const quietly = (texts: readonly string[]): Timeline =>
      timelineOf({ notice: () => {}, leftOut: () => {} }, texts);
    const rows = mention ? await findMentioningRows(mention, quietly, this.#replayOptions(true)) : undefined;
    yield* timelineOf({ notice: this.options.notice, leftOut }, rows);
  }

  #replayOptions(names: boolean): ReplayOptions {
    return { window: this.window, separator: this.options.separator, names };
  }

  #emptyReplay(names: boolean): Replay {
    return new Replay(this.#replayOptions(names));
  }

  /** A new replay that holds the rows of the documents. */
  rewind({ documents }: Contents, names: boolean): Replay {
    const replay = this.#emptyReplay(names);
    for (const input of documents) replay.begin(input);
    return replay;
  }

  async #replay(interest?: Interest): Promise<Replayed> {
    const contents = await this.contents();
    const broken: Parameters<LeftOut>[] = [];
    const recorded = contents.bundles.filter((bundle) => !this.isDumped(bundle));
    const timeline = this.timeline(contents, recorded, (...failure) => broken.push(failure), interest);
    const replay = this.rewind(contents, timeline !== undefined);
    if (timeline) await replay.run(timeline);
    replay.end();
    noteFailedRequests(this.name, replay.skippedTuples, this.options.notice);
    if (replay.lacksListing && !this.window.hasStart)
      this.options.notice(
        `${this.name} lacks all or part of the first listing of its watch, so rows may be missing`,
      );
    // A diff reads nothing twice, and needs the memory.
    if (this.options.overrules)
      for (const input of contents.documents) for (const { rows } of input.sections) rows.length = 0;
    return { replay, broken };
  }

  /** Only the first reader gets a search of its own. A program that asks again is better served by all the rows. */
  async replayed(interest?: Interest): Promise<Replayed> {
    const { recordings, bundles, canReadAgain } = await this.contents();
    const replaysRecordings = recordings.length > 0 || bundles.some((bundle) => !this.isDumped(bundle));
    if (!interest || !replaysRecordings || !canReadAgain || this.#whole || this.#hasSearched)
      return (this.#whole ??= this.#replay());
    this.#hasSearched = true;
    return this.#replay(interest);
  }

  async readDump(file: InputFile): Promise<Input> {
    const input = await readDump(file, readingOf(this.options));
    input.fallback = fallbackOf(input, {}, false);
    return input;
  }

  dumpedStore(file: InputFile): Promise<FileStore> {
    return obtain(this.#dumps, file, async () => {
      const input = await this.readDump(file);
      const [store] = this.#emptyReplay(false).begin(input);
      for (const { rows } of input.sections) rows.length = 0;
      return store;
    });
  }

  close(): void {
    this.#closing.abort();
  }
}
