import type { Change, Stream } from '../../model/change.js';
import type { Selection } from '../../model/selector.js';
import type { Databases } from '../databases.js';
import { NameLookUp } from '../names/look-up.js';
import type { Store } from '../source.js';
import { type AbsentRow, NamedRows } from './named-rows.js';

export interface ListingOptions {
  /** Also read how long each row has left to live. */
  readonly withTtl?: boolean;
  /** Give each row the names of its OIDs. */
  readonly names?: boolean;
}

/** One pass over the selected rows, which afterwards knows what it did not find. */
export class Listing implements Stream {
  /** The rows read so far. */
  rows = 0;
  readonly #databases: Databases;
  readonly #selection: Selection;
  readonly #options: ListingOptions;
  readonly #named: NamedRows;
  readonly #lookUp: NameLookUp;

  constructor(databases: Databases, selection: Selection, options: ListingOptions) {
    this.#databases = databases;
    this.#selection = selection;
    this.#options = options;
    this.#lookUp = new NameLookUp(databases);
    this.#named = new NamedRows(databases.scope);
  }

  async *#read(store: Store): AsyncGenerator<readonly Change[]> {
    const selector = await this.#lookUp.selectorOf(store, this.#selection);
    this.#named.expect(store.ref, selector);
    const rows = store.list(selector, this.#options);
    yield* this.#options.names ? this.#lookUp.named(store, rows) : rows;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<readonly Change[]> {
    const batches = this.#databases.fromEach((store) => this.#read(store));
    for await (const changes of batches) {
      this.rows += changes.length;
      for (const change of changes) this.#named.count(change, 1);
      yield changes;
    }
  }

  get absent(): AbsentRow[] {
    return this.#named.absent;
  }
}
