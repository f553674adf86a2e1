import { Selector } from '../../model/selector.js';
import { inBackground, within } from '../../support/async.js';
import { refuseWrongDatabase } from '../advice/elsewhere.js';
import { explainMiss } from '../advice/hints.js';
import { orNothing } from '../siblings.js';
import type { Notice } from '../source.js';
import type { SubscriberStateTable } from '../tables/subscriber-state-table.js';

/** How long the end of a wait is put off for a hint. */
const HINT_PATIENCE_MS = 1000;

/** Looks into why rows are missing, beside the feed. */
export class Misses {
  readonly #table: SubscriberStateTable;
  readonly #notice: Notice;
  readonly #isWanted: boolean;
  #refusal: Promise<unknown> | undefined;
  #hint: Promise<string | undefined> | undefined;
  #said: string | undefined;

  /** `isWanted`: an absence would end the wait. */
  constructor(table: SubscriberStateTable, notice: Notice, isWanted: boolean) {
    this.#isWanted = isWanted;
    this.#table = table;
    this.#notice = notice;
  }

  /** Whether one of several tables could be missing behind the rows of the others. */
  get spanTables(): boolean {
    const { selection, feed } = this.#table;
    return feed.stores.some(({ ref }) => new Selector(selection, ref.separator).tableGlobs.length > 1);
  }

  /** May be called before any row is known to be missing, to save round trips. */
  begin(): void {
    const { databases, selection, feed } = this.#table;
    const stores = feed.started
      ? Promise.resolve(feed.stores)
      : orNothing(databases.source.stores(databases.scope, () => {}));
    this.#refusal ??= inBackground(
      stores.then((all = []) =>
        Promise.all(
          all.map((store) => refuseWrongDatabase(databases, store, selection, { byGlobs: this.#isWanted })),
        ),
      ),
    );
    this.#hint ??= inBackground(
      stores.then(([first] = []) => first && explainMiss(databases, first, selection)),
    );
  }

  /** Throws if the rows are only in another database, and none was named. */
  async refuseWrongDatabase(): Promise<void> {
    this.begin();
    await this.#refusal;
  }

  /** Gives the hint, unless it has been given. */
  async explain(lead: string): Promise<void> {
    this.begin();
    const hint = await this.#hint;
    if (hint && hint !== this.#said) this.#notice(`${lead}${hint}`);
    this.#said = hint;
  }

  /** A row may have been staged since the first hint. */
  async explainAgain(lead: string): Promise<void> {
    this.#hint = undefined;
    await within(HINT_PATIENCE_MS, inBackground(this.explain(lead)));
  }

  /** The look-ups would otherwise reopen connections after the databases have closed. */
  async settled(): Promise<void> {
    await within(HINT_PATIENCE_MS, Promise.allSettled([this.#refusal, this.#hint]));
  }
}
