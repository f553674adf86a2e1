import { HOST_NAMESPACE } from '../../model/catalog.js';
import { type DatabaseRef, refLabel } from '../../model/database-ref.js';
import type { FieldChoice } from '../../model/field-filter.js';
import type { Scope } from '../../model/scope.js';
import { groupBy } from '../../support/collections.js';
import { InputError } from '../../support/errors.js';
import { sortNaturally } from '../../support/natural-order.js';
import { option } from '../../support/option-names.js';
import { HeldStore } from '../../swss/held-store.js';
import type { Feed, FileSource, FollowOptions, Interest, LeftOut, Store } from '../../swss/source.js';
import { type Bundle, chooseDumps } from './bytes/bundle.js';
import type { InputFile } from './bytes/file.js';
import { originNamed } from './bytes/file-names.js';
import { type Contents, hasRecordings } from './contents.js';
import { FileStore, type Span } from './file-store.js';
import { Inputs, type Replayed, type SavedSourceOptions } from './inputs.js';
import { checkSeparator, inScope, lacking, mover, refOf } from './origin.js';
import { shownTime } from './recording/window.js';
import type { Replay } from './replay.js';
import { type Playback, SavedFeed } from './saved-feed.js';

/** Files, techsupport bundles and recordings in place of a server. */
export class SavedSource implements FileSource {
  readonly kind = 'files';
  readonly hosts = [undefined];
  otherPart: string | undefined;
  readonly #inputs: Inputs;
  readonly #interest: Interest | undefined;
  #replayed: Promise<Replayed> | undefined;
  #held: FileStore[] | undefined;
  /** Once it has been followed, its stores are those of that replay. */
  #wasFollowed = false;

  constructor(inputs: Inputs, interest?: Interest) {
    this.#inputs = inputs;
    this.#interest = interest;
  }

  about(interest: Interest): SavedSource {
    return new SavedSource(this.#inputs, interest);
  }

  #replayOnce(): Promise<Replayed> {
    return (this.#replayed ??= this.#inputs.replayed(this.#interest));
  }

  /** The replay's stores, each where the user has moved it. */
  #placed({ stores, hasTimes }: Replay, { documents, tuples, recordings, bundles }: Contents): FileStore[] {
    const { scope, options, window, name } = this.#inputs;
    // In a diff, the window may be meant for the other side.
    if (!window.isOpen && !hasTimes && (options.writes || !options.overrules))
      throw new InputError(`${option('since')} and ${option('until')} need a recording, and ${name} has none`);
    if (!options.overrules) {
      for (const { base, rows, ref } of scope.databases && options.separator === undefined ? stores : [])
        if (base?.hasWholeKeys)
          checkSeparator(base.name, rows.keys(), ref, { scope, notice: options.notice, isTrusted: true });
      return stores;
    }
    const inputs =
      recordings.length + bundles.length > 0 ? [] : [...documents, ...tuples.map(({ input }) => input)];
    const move = mover(
      stores.map(({ ref }) => ref),
      inputs,
      scope,
    );
    const isTrusted = options.separator !== undefined || (options.hasServer && scope.databases !== undefined);
    return stores.map((store) => {
      const ref = refOf(move(store.ref), options.separator);
      const moved = refLabel(ref) === refLabel(store.ref) ? store : store.as(ref);
      return Object.assign(moved, { separatorCheck: { scope, notice: options.notice, isTrusted } });
    });
  }

  /** Those of the replay's stores that a scope means. What it lacks, or did not yet have at `until`, goes into `missed`. */
  #chosen(
    stores: readonly FileStore[],
    scope: Scope,
    { bundles }: Contents,
    missed: InputError[],
  ): FileStore[] {
    const { name, window } = this.#inputs;
    const refs = (some: readonly FileStore[]): DatabaseRef[] => some.map(({ ref }) => ref);
    if (
      stores.some(({ namedBy, size }) => namedBy || size > 0) &&
      !bundles.some((bundle) => this.#usesDumps(bundle))
    )
      missed.push(
        ...lacking(
          bundles.length > 0 ? `the recorded part of ${name}` : name,
          scope,
          refs(stores),
          refs(stores.filter(({ isUsed }) => isUsed)),
        ),
      );
    const meant = stores.filter(
      ({ ref, isUsed }) => inScope(ref, scope) && (isUsed || typeof scope.databases === 'object'),
    );
    const early = meant.filter(({ span, base }) => span && !base && window.place(span.first) === 'after');
    const search = this.#interest && this.#inputs.searchFor(this.#interest);
    const concerned = early.filter(({ ref, isRecorded }) => !isRecorded || (search?.concerns(ref.db) ?? true));
    for (const [span, [{ ref }]] of groupBy(concerned, ({ span }) => span as Span))
      missed.push(
        new InputError(
          `${option('until')} is before ${name} began: it has ${ref.db} from ${shownTime(span.first)} to ${shownTime(span.last)}`,
        ),
      );
    return meant.filter((store) => !concerned.includes(store));
  }

  /** A log cannot tell what the rows were while its watch had lost the server. */
  #inSight(stores: FileStore[], { coverage }: Replay, missed: InputError[]): FileStore[] {
    const { name, window } = this.#inputs;
    if (!window.hasEnd) return stores;
    for (const [host, { from, to }] of coverage.gaps)
      if (stores.some(({ ref }) => ref.host === host))
        missed.push(
          new InputError(
            `${option('until')} is in a gap: ${name} may have missed changes${host ? ` of ${host}` : ''} from ${shownTime(from)} ${to ? `to ${shownTime(to)}` : 'on'}`,
          ),
        );
    return stores.filter(({ ref }) => !coverage.gaps.has(ref.host));
  }

  #usesDumps(bundle: Bundle): boolean {
    return this.#wasFollowed ? bundle.recordings.length === 0 : this.#inputs.isDumped(bundle);
  }

  async #dumped(
    { bundles }: Contents,
    scope: Scope,
    missed: InputError[],
    read: (file: InputFile) => Promise<FileStore>,
  ): Promise<FileStore[]> {
    const stores: FileStore[] = [];
    for (const { files, missing } of bundles
      .filter((bundle) => this.#usesDumps(bundle))
      .map((bundle) => chooseDumps(bundle, scope))) {
      missed.push(...missing);
      for (const file of files) {
        try {
          stores.push(await read(file));
        } catch (error) {
          if (!(error instanceof InputError)) throw error;
          missed.push(error);
        }
      }
    }
    return stores;
  }

  /** What is missing is an error if nothing else was asked for, and otherwise costs only itself. */
  #settle(stores: FileStore[], missed: readonly InputError[], leftOut: LeftOut): FileStore[] {
    if (stores.length === 0 && missed.length > 0) throw missed[0];
    for (const error of missed) leftOut(`${error.text}; skipping it`, error);
    const labels = stores.map(({ ref }) => refLabel(ref));
    const twice = labels.find((label, i) => labels.indexOf(label) !== i);
    if (twice) throw new InputError(`more than one input holds ${twice}; read one, or compare them with diff`);
    return sortNaturally(stores, ({ ref }) => `${ref.host ?? ''} ${ref.namespace ?? ''} ${ref.id}`);
  }

  async stores(scope: Scope, leftOut: LeftOut): Promise<FileStore[]> {
    const inputs = this.#inputs;
    const contents = await inputs.contents();
    const { replay, broken } = await this.#replayOnce();
    for (const failure of broken) leftOut(...failure);
    const missed: InputError[] = [];
    const replayed = this.#chosen((this.#held ??= this.#placed(replay, contents)), scope, contents, missed);
    const dumped = await this.#dumped(contents, scope, missed, (file) => inputs.dumpedStore(file));
    inputs.options.onProgress?.(undefined);
    return this.#settle([...this.#inSight(replayed, replay, missed), ...dumped], missed, leftOut);
  }

  /** A bundle has only some databases, and a recording only those that orchagent uses. */
  async standIn(ref: DatabaseRef, filter: FieldChoice): Promise<Store | undefined> {
    const { bundles, recordings } = await this.#inputs.contents();
    const held = this.#held ?? [];
    const isAll = bundles.length + recordings.length === 0 && !this.#inputs.window.hasStart;
    if (!isAll || held.some(({ isRecorded }) => isRecorded) || (await this.#replayOnce()).replay.lacksListing)
      return undefined;
    // The filter that made the other databases has left nothing of this one.
    if (held.every((store) => store.isMadeBy(filter))) return new FileStore(ref);
    return held.some(({ partial }) => partial.size > 0) ? undefined : new HeldStore(ref);
  }

  async hasTimes(): Promise<boolean> {
    const contents = await this.#inputs.contents();
    return hasRecordings(contents, contents.bundles) || (await this.#replayOnce()).replay.hasTimes;
  }

  /** A bundle's members tell by their names. */
  async choices(part: keyof Scope): Promise<readonly string[]> {
    const { bundles } = await this.#inputs.contents();
    const { replay } = await this.#replayOnce();
    const origins = [
      ...replay.stores.filter(({ isUsed }) => isUsed).map(({ ref }) => ref),
      ...bundles.flatMap(({ dumps }) => dumps.map(({ path }) => refOf(originNamed(path)))),
    ];
    return [
      ...new Set(
        origins.map(({ db, namespace }) => (part === 'databases' ? db : (namespace ?? HOST_NAMESPACE))),
      ),
    ];
  }

  follow(scope: Scope, options: FollowOptions): Feed {
    const inputs = this.#inputs;
    const { window } = inputs;
    const interest = this.#interest ?? { selection: {} };
    const open = async (): Promise<Playback> => {
      const contents = await inputs.contents();
      const { bundles } = contents;
      const timeline = inputs.timeline(contents, bundles, options.leftOut, interest);
      if (interest.failures && !timeline)
        throw new InputError(`only a recording has failed requests, and ${inputs.name} has none`);
      const replay = inputs.rewind(contents, true);
      this.#wasFollowed = true;
      this.#replayed = Promise.resolve({ replay, broken: [] });
      if (bundles.some(({ dumps, recordings }) => dumps.length > 0 && recordings.length > 0))
        this.otherPart = "watch reads the bundle's recordings, and dump reads its databases";
      const end = (): FileStore[] => {
        const missed: InputError[] = [];
        const stores = this.#chosen(this.#placed(replay, contents), scope, contents, missed);
        if (stores.length === 0 && missed.length > 0) throw missed[0];
        for (const { text } of missed) options.notice(text);
        return stores;
      };
      if (!timeline && !window.isOpen) end();
      const missed: InputError[] = [];
      const first = replay.stores.filter(({ ref }) => inScope(ref, scope));
      const dumped = await this.#dumped(
        contents,
        scope,
        missed,
        async (file) => replay.begin(await inputs.readDump(file))[0],
      );
      return { stores: this.#settle([...first, ...dumped], missed, options.leftOut), replay, timeline, end };
    };
    const search = inputs.searchFor(interest);
    const onItems = (): void => inputs.options.onProgress?.(undefined);
    return new SavedFeed(open, {
      ...options,
      scope,
      interest,
      window,
      concerns: (db) => search.concerns(db),
      onItems,
    });
  }

  async close(): Promise<void> {
    this.#inputs.close();
  }
}

export function openFiles(paths: readonly string[], scope: Scope, options: SavedSourceOptions): SavedSource {
  return new SavedSource(new Inputs(paths, scope, options));
}
