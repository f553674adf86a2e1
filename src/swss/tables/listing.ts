import { type Change, type Stage, type Stream, type StreamItem, through } from '../../model/change.js';
import { scopeSpanning } from '../../model/scope.js';
import type { Selection } from '../../model/selector.js';
import { planStages } from '../../stages/needs.js';
import { explainMiss } from '../advice/hints.js';
import type { Databases } from '../databases.js';
import { Namer } from '../names/namer.js';
import type { Store } from '../source.js';
import { type AbsentRow, NamedRows } from './named-rows.js';

export interface ListingOptions {
  /** Also read how long each row has left to live. */
  readonly withTtl?: boolean;
  /** Filters and the like, in the order that they apply. */
  readonly stages?: readonly Stage[];
}

/** One pass over the selected rows, in batches, which afterwards knows what it did not find. */
export class Listing implements Stream {
  /** The rows read so far, before any stage. */
  rows = 0;
  readonly #databases: Databases;
  readonly #selection: Selection;
  readonly #options: ListingOptions & { readonly names: boolean };
  readonly #namer: Namer;
  #named: NamedRows | undefined;

  /** @internal */
  constructor(
    databases: Databases,
    selection: Selection,
    { withTtl, stages = [] }: ListingOptions,
    names: boolean,
  ) {
    const plan = planStages(stages, names);
    this.#options = { withTtl, ...plan };
    this.#databases = databases.about({ selection, names: plan.names, mention: plan.mention });
    this.#selection = selection;
    this.#namer = new Namer(this.#databases);
  }

  async *#read(store: Store, named: NamedRows): AsyncGenerator<readonly Change[]> {
    const selector = await this.#namer.selectorOf(store, this.#selection);
    named.expect(store.ref, selector);
    for await (const changes of store.list(selector, this.#options)) {
      if (this.#options.names) await this.#namer.annotate(store, changes);
      yield changes;
    }
  }

  async *#batches(): Stream {
    const databases = this.#databases;
    const named = (this.#named = new NamedRows(
      scopeSpanning(
        databases.scope,
        (await databases.reach()).stores.map(({ ref }) => ref),
      ),
    ));
    for await (const changes of databases.fromEach((store) => this.#read(store, named))) {
      this.rows += changes.length;
      for (const change of changes) named.count(change, 1);
      yield changes;
    }
  }

  [Symbol.asyncIterator](): AsyncIterator<readonly StreamItem[]> {
    return through(this.#batches(), this.#options.stages ?? [])[Symbol.asyncIterator]();
  }

  /** The rows that were named without a wildcard, and are not there. */
  get absent(): AbsentRow[] {
    return this.#named?.absent ?? [];
  }

  /** After the last batch: a likely reason why rows were missing. Rejects if they are only in another database. */
  async explainMiss(): Promise<string | undefined> {
    if (this.rows > 0 && this.absent.length === 0) return undefined;
    return explainMiss(this.#databases, this.#selection, { doubtsAbsence: this.rows === 0 && 'names' });
  }
}
