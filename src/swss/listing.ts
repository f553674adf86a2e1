import type { Change, Stream } from '../model/change.js';
import { type Selection, Selector } from '../model/selector.js';
import type { Databases } from './databases.js';
import { type AbsentRow, NamedRows } from './named-rows.js';

export interface ListingOptions {
  /** Also read how long each row has left to live. */
  readonly withTtl?: boolean;
}

/** One pass over the selected rows, which afterwards knows what it did not find. */
export class Listing implements Stream {
  /** The rows read so far. */
  rows = 0;
  readonly #databases: Databases;
  readonly #selection: Selection;
  readonly #options: ListingOptions;
  readonly #named: NamedRows;

  constructor(databases: Databases, selection: Selection, options: ListingOptions) {
    this.#databases = databases;
    this.#selection = selection;
    this.#options = options;
    this.#named = new NamedRows(databases.scope);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<readonly Change[]> {
    const batches = this.#databases.fromEach((store) => {
      const selector = new Selector(this.#selection, store.ref.separator);
      this.#named.expect(store.ref, selector);
      return store.list(selector, this.#options);
    });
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
